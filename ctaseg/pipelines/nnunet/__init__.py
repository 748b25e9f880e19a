"""Running a model that nnU-Net v2 trained, without nnU-Net."""
