"""Bytes to typed columns: formats, headers, numbers and dates."""
