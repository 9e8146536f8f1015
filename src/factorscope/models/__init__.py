"""Model syntax, the parameter table and Q matrices."""
