"""What only the dissection module needs."""
