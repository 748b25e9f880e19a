"""The steps of the reading room as thin widgets."""
