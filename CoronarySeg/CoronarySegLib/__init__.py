"""What only the coronary module needs."""
