"""Fitting a design: families, back ends, the choice of terms and λ, validation and tables."""
