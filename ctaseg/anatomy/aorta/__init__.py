"""The aorta's centerline and the measurements across it."""
