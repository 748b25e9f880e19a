"""The arrangements of views. Imports little, because it is loaded when Slicer starts."""

from enum import IntEnum

from CTASegCommon import application

SLICES = ("CTASegLeft", "CTASegRight")
THREE_D = ("CTASegLeft3D", "CTASegRight3D")
REFORMAT, SECTION = "CTASegReformat", "CTASegSection"
LINKED, _UNLINKED = 71, 72  # view groups


class Layout(IntEnum):
    FOUR_UP = 3  # Slicer's own
    SIDE_BY_SIDE = 7401
    REVIEW_ONE = 7402
    REVIEW_TWO = 7403


def _view(kind: str, tag: str, group: int, colour: str) -> str:
    properties = {"viewlabel": "-", "viewcolor": colour, "viewgroup": group}
    if kind == "Slice":
        properties["orientation"] = "Axial"
    inner = "".join(f'<property name="{k}" action="default">{v}</property>' for k, v in properties.items())
    return f'<view class="vtkMRML{kind}Node" singletontag="{tag}">{inner}</view>'


def _split(direction: str, *parts: tuple[int, str]) -> str:
    items = "".join(f'<item splitSize="{size}">{part}</item>' for size, part in parts)
    return f'<layout type="{direction}" split="true">{items}</layout>'


def _row(left: str, right: str, *, share: int = 500) -> str:
    return _split("horizontal", (share, left), (1000 - share, right))


def register_layouts() -> None:
    slices = [_view("Slice", tag, LINKED, "#B8C4CE") for tag in SLICES]
    three_d = [_view("View", tag, LINKED, "#B8C4CE") for tag in THREE_D]
    vessel = _row(
        _view("Slice", REFORMAT, _UNLINKED, "#E3C58F"),
        _view("Slice", SECTION, _UNLINKED + 1, "#E3C58F"),
        share=730,
    )
    for layout, rows in {
        Layout.SIDE_BY_SIDE: [(500, _row(*slices)), (500, _row(*three_d))],
        Layout.REVIEW_ONE: [(620, _row(slices[0], three_d[0])), (380, vessel)],
        Layout.REVIEW_TWO: [(330, _row(*slices)), (370, _row(*three_d)), (300, vessel)],
    }.items():
        application.add_layout(int(layout), _split("vertical", *rows))
