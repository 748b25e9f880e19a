"""DICOM studies: files, their frames, series and phases, and the volume that one of them makes."""
