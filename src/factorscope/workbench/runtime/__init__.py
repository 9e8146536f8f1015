"""The cache of results, and the worker that fills it."""
