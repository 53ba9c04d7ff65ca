"""From values to features: which rows and columns are used, and the terms that they become."""
