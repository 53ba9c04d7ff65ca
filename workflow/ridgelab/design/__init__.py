"""Columns to terms and features, with the split into folds and the passes over shards."""
