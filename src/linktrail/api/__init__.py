"""A file for each command. A job passes rows through the parts that it needs."""
