"""Training the bundled models' networks on labelled cases, mixed with simulation."""
