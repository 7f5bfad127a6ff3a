"""Storing pages: captures, robots.txt, crawls and clusters."""
