"""Correlation matrices under case weights: Pearson, Spearman, polychoric and FIML."""
