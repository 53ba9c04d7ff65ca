"""Ridge on sparse features, by conjugate gradients."""
