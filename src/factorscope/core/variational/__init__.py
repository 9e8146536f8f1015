"""Partially confirmatory factor analysis by variational Bayes."""
