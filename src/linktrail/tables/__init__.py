"""Files to rows and back. Only this package knows DuckDB."""
