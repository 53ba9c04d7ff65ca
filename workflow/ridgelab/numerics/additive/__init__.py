"""Ridge with a penalty for each block of features, chosen by restricted likelihood."""
