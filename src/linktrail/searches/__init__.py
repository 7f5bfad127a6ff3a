"""Web logs: their formats, the engines in their referrers, and the charsets of the searches."""
