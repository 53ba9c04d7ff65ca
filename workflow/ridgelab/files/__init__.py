"""From the bytes of a user's files to cells."""
