"""A user's file, from bytes on disk to checked columns."""
