"""Simulation, data sets and the trainer behind `ctaseg train`."""
