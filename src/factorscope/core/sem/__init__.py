"""Covariance structures: their likelihood, its optimum and inference."""
