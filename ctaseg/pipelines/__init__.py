"""The road from a scan to a result, and the stages that each task adds to it."""
