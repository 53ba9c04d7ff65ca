"""Aggregations. Each turns cache files or other tables into the tables that users read."""
