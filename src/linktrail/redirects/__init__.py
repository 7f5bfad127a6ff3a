"""Following a chain of redirects, and classifying it. Pure."""
