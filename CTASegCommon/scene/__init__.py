"""Cases and their pictures as MRML nodes."""
