"""Coronary tree and aortic dissection segmentation in CT angiograms."""

__version__ = "0.1.0"
