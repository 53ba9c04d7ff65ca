"""What the rules need of a config, before any job starts."""
