"""What is said and drawn of a drug screen."""
