"""Ridge on squared error, in closed form from one decomposition."""
