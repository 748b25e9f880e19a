"""Network definitions and the code that runs them on a device."""
