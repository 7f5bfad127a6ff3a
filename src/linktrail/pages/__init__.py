"""What a page says: its head, its in-page redirects and its outlinks. Pure."""
