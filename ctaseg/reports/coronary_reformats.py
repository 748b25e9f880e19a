"""The pictures of a coronary report. Each has one axes, in pixels: one for each branch would be slow."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

from ctaseg.anatomy.coronary.reformats import course_from_ostium, curved, straightened
from ctaseg.anatomy.curves import arc_lengths
from ctaseg.images.resample import sample
from ctaseg.images.volume import Volume
from ctaseg.labels import LABELS, Branch, Task
from ctaseg.reports.content import Picture
from ctaseg.results.records import Centerline, Result

_WIDTH = 990
_TABLE = LABELS[Task.CORONARY]
_MARK_COLOURS = {"narrowing": "#ff922b", "calcium": "#66d9e8", "bridged": "#ff4d6d"}
_KEY = "Marks: narrowing orange, calcium or stent blue, no lumen seen pink."
_VIEWS = {  # the LPS directions of the picture's right and top
    "From the front right": ((0.87, -0.5, 0), (0, 0, 1)),
    "From the front left, above": ((0.71, 0.71, 0), (-0.35, 0.35, 0.87)),
    "From the feet": ((1, 0, 0), (0, -1, 0)),
}


def pictured_branches(result: Result) -> list[dict[str, Any]]:
    return [
        b
        for b in result.measurements["branches"]
        if b["centerline"] is not None and b["label"] != Branch.OTHER
    ]


def _sheet(height: int, panels: list[tuple[int, int, np.ndarray]]) -> tuple[Figure, Axes]:
    """A black page with grey images at (left, top)."""
    figure = Figure((_WIDTH / 100, height / 100), dpi=100, facecolor="black")
    if panels:
        page = Image.new("L", (_WIDTH, height))
        for left, top, image in panels:
            page.paste(Image.fromarray(image), (left, top))
        figure.figimage(np.asarray(page.convert("RGBA")), zorder=-1, origin="upper")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    return figure, axes


def _text(axes: Axes, x: float, y: float, text: str, colour: Any = "white", **style: Any) -> None:
    axes.text(x, y, text, color=colour, **{"size": 9, "va": "center", **style})


def _ink(label: int) -> np.ndarray:
    """A label's colour, light enough to read on black."""
    return np.array(_TABLE[label].colour) / 255 * 0.75 + 0.25


def _marks(result: Result) -> list[dict[str, Any]]:
    return [mark for branch in result.measurements["branches"] for mark in branch["marks"]]


def overview(result: Result) -> Picture:
    lines, side, height = result.centerlines, _WIDTH // len(_VIEWS), 380
    figure, axes = _sheet(height, [])
    rows = [np.unique([*range(0, len(line.points), 3), len(line.points) - 1]) for line in lines]
    segments = np.concatenate(
        [np.stack([c.points[r[:-1]], c.points[r[1:]]], 1) for c, r in zip(lines, rows, strict=True)]
    )
    radii = np.concatenate([line.radii[own[1:]] for line, own in zip(lines, rows, strict=True)])
    colours = (
        np.repeat([_TABLE[line.label].colour for line in lines], [len(own) - 1 for own in rows], axis=0) / 255
    )
    zoom = min(
        (side - 50) / np.ptp(segments @ np.array(view).T, axis=(0, 1)).max() for view in _VIEWS.values()
    )
    for column, (title, view) in enumerate(_VIEWS.items()):
        onto = np.array(view).T * [zoom, -zoom]
        flat = segments @ onto
        shift = ((column + 0.5) * side, height / 2 + 10) - (flat.min(axis=(0, 1)) + flat.max(axis=(0, 1))) / 2
        nearness = segments[:, 0] @ np.cross(*view)
        order, light = np.argsort(nearness), np.interp(nearness, [nearness.min(), nearness.max()], [0.6, 1])
        widths = np.nan_to_num(radii, nan=0.15)[order] * 2 * zoom * 0.72
        shaded = (colours * light[:, None])[order]
        axes.add_collection(
            LineCollection(list(flat[order] + shift), colors=shaded, linewidths=widths, capstyle="round")
        )
        _text(axes, (column + 0.5) * side, 14, title, ha="center")
        _name_vessels(axes, [(line, line.points @ onto + shift) for line in _main_lines(result)])
        if marks := _marks(result):
            places, edges = (
                np.array([m["point"] for m in marks]) @ onto + shift,
                [_MARK_COLOURS[m["kind"]] for m in marks],
            )
            axes.scatter(places[:, 0], places[:, 1], s=90, facecolors="none", edgecolors=edges, zorder=3)
    return Picture.of(figure, f"The tree by its centerlines and diameters. {_KEY if _marks(result) else ''}")


def _main_lines(result: Result) -> list[Centerline]:
    return [result.centerlines[branch["centerline"]] for branch in pictured_branches(result)]


def _name_vessels(axes: Axes, vessels: list[tuple[Centerline, np.ndarray]]) -> None:
    """Each name goes beside its vessel, where it is farthest from the others and their names."""
    taken = np.concatenate([np.empty((0, 2)), *(places[::8] for _, places in vessels)])
    for line, places in vessels:
        extent = np.array([3.2 * len(line.name) + 3, 7])
        anchors = places[np.linspace(0.5 * len(places), len(places) - 1, 5).astype(int)]
        spots = (anchors[:, None] + (extent + 2) * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])).reshape(
            -1, 2
        )
        spots[:, 0] = spots[:, 0].clip(extent[0], _WIDTH - extent[0])
        spot = spots[np.exp(-(((spots[:, None] - taken) / extent) ** 4).sum(axis=2)).sum(axis=1).argmin()]
        _text(axes, spot[0], spot[1], line.name, _ink(line.label), size=8, ha="center")
        taken = np.vstack([taken, spot + np.linspace(-1, 1, 20)[:, None] * [extent[0], 0]])


def _grey(hu: np.ndarray, blood_hu: float) -> np.ndarray:
    """A window wide enough that calcium outshines the blood."""
    return (np.clip((hu + 180) / (1.6 * blood_hu + 180), 0, 1) * 255).astype(np.uint8)


def _blood_hu(result: Result, scan: Volume) -> float:
    return max(
        float(np.quantile(sample(scan, np.concatenate([c.points for c in result.centerlines])), 0.8)), 200.0
    )


def straightened_branches(result: Result, scan: Volume | None) -> Picture:
    """Branches side by side while they fit, each with its diameters below it on the same scale."""
    lines, to_scale = _main_lines(result), not result.measurements["millimetres_withheld"]
    pixel = max(0.2, max(arc_lengths(line.points)[-1] for line in lines) / (_WIDTH - 60))
    if scan is None:
        strips = [
            (straightened(result.labels, c.points, 0, 56 * pixel, pixel, 0) > 0) * np.uint8(190)
            for c in lines
        ]
    else:
        blood = _blood_hu(result, scan)
        strips = [_grey(straightened(scan, line.points, 0, 56 * pixel, pixel), blood) for line in lines]
    corners, height = _shelved([(max(len(strip), 110) + 40, 150 if to_scale else 90) for strip in strips])
    figure, axes = _sheet(
        height, [(x + 25, y + 22, strip.T) for (x, y), strip in zip(corners, strips, strict=True)]
    )
    rules: list[list[tuple[float, float]]] = []
    for (x, y), line in zip(corners, lines, strict=True):
        along, floor = x + 25 + arc_lengths(line.points) / pixel, y + 140
        _text(axes, x + 25, y + 12, line.name, _ink(line.label))
        if to_scale:
            axes.plot(
                along, floor - 10 * np.minimum(2 * line.radii, 5.8), color=_ink(line.label), linewidth=1.3
            )
            rules += [[(along[0], floor - 10 * mm), (along[-1], floor - 10 * mm)] for mm in (0, 2, 4)]
            rules += [
                [(tick, floor), (tick, floor + 5)] for tick in np.arange(along[0], along[-1], 10 / pixel)
            ]
            for mm in (2, 4) if x == 0 else ():
                _text(axes, 20, floor - 10 * mm, str(mm), "#adb5bd", size=7, ha="right")
        for mark in (mark for mark in _marks(result) if result.centerlines[mark["centerline"]] is line):
            middle = along[np.linalg.norm(line.points - mark["point"], axis=1).argmin()]
            axes.plot(
                middle,
                y + 27 + 46 * (mark["kind"] == "calcium"),
                "^" if mark["kind"] == "calcium" else "v",
                color=_MARK_COLOURS[mark["kind"]],
                markersize=6,
            )
    axes.add_collection(LineCollection(rules, colors="#495057", linewidths=0.6, zorder=1))
    scale = (
        " Below each is its diameter, with lines at 0, 2 and 4 mm and a tick every 10 mm." if to_scale else ""
    )
    return Picture.of(figure, f"Each branch straightened, from its origin on the left.{scale} {_KEY}")


def curved_branches(result: Result, scan: Volume) -> Picture:
    branches, blood = pictured_branches(result), _blood_hu(result, scan)
    courses = [course_from_ostium(result.centerlines, branch["centerline"]) for branch in branches]
    pixel = max(0.36, max(arc_lengths(course.points)[-1] for course in courses) / 800)
    views = [curved(scan, course.points, margin_mm=8, pixel_mm=pixel) for course in courses]
    corners, height = _shelved([(max(image.shape[1], 115) + 6, len(image) + 26) for image, _ in views])
    panels = [(x, y + 22, _grey(image, blood)) for (x, y), (image, _) in zip(corners, views, strict=True)]
    figure, axes = _sheet(height, panels)
    for (x, y), course, (_, places) in zip(corners, courses, views, strict=True):
        _text(axes, x + 2, y + 12, course.name, _ink(course.label))
        for mark in _marks(result):
            gaps = np.linalg.norm(course.points - mark["point"], axis=1)
            if gaps.min() < 0.5:
                row, column = places[gaps.argmin()]
                axes.plot(x + column + 16, y + 22 + row, "<", color=_MARK_COLOURS[mark["kind"]], markersize=5)
    return Picture.of(figure, "Curved reformats, each from its ostium at the top.")


def _shelved(sizes: list[tuple[int, int]]) -> tuple[list[tuple[int, int]], int]:
    """The left top corners of boxes laid in rows, the tallest first, and the height that they take."""
    corners, x, y, bottom = [(0, 0)] * len(sizes), 0, 0, 0
    for index in sorted(range(len(sizes)), key=lambda index: -sizes[index][1]):
        width, height = sizes[index]
        if x and x + width > _WIDTH:
            x, y = 0, bottom
        corners[index], x, bottom = (x, y), x + width, max(bottom, y + height)
    return corners, bottom + 4
