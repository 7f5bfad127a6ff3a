"""Following links through the cache. Only this package knows SQLite."""
