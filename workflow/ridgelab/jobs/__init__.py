"""Cached jobs. Each reads cache files, calls the numerics and writes cache files."""
