"""Running the worker and waiting for it, without ever blocking the interface."""
