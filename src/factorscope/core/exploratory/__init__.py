"""Extraction, rotation, matching, hierarchies, pruning and retention."""
