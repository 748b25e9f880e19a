"""CT simulated from anatomy, with all that is not anatomy drawn at random."""
