"""WARC records, files and indexes."""
