"""How far two segmentations agree, and where they do not."""
