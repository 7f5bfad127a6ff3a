"""What we already know of where links lead. Only this package knows SQLite."""
