"""One-click tools for the usual errors. Each is a pure function, and needs only numpy and scipy."""

from ctaseg.corrections.branches import cut_beyond, rename_from
from ctaseg.corrections.correction import Correction
from ctaseg.corrections.lumens import split_thrombus, swap_lumens
from ctaseg.corrections.tracing import trace_to

__all__ = ["Correction", "cut_beyond", "rename_from", "split_thrombus", "swap_lumens", "trace_to"]
