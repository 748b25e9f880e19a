"""Simulated coronary CTAs: hearts, the trees grown on them, and the scans painted from both."""
