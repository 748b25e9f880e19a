"""Simulated CT angiograms of normal and dissected aortas."""
