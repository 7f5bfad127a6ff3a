"""Pages to look at. Each is one file that requests nothing."""
