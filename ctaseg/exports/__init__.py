"""A result in the formats that a PACS, a spreadsheet or another program can load."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ctaseg.exports.writing import export

__all__ = ["export"]


def __getattr__(name: str) -> Any:
    """Late, so that `ctaseg -h` can list the formats without importing scipy."""
    if name != "export":
        raise AttributeError(name)
    from ctaseg.exports.writing import export

    return export
