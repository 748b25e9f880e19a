ctaseg_add_module(TBADSeg)
