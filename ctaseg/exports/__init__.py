"""A result in the formats that a PACS, a spreadsheet or another program can load."""

from ctaseg.exports.writing import export

__all__ = ["export"]
