"""The settings of a study, validated before any job starts."""
