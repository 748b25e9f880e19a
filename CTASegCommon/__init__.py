"""The Slicer code that CoronarySeg and TBADSeg share."""
