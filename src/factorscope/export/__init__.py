"""Figures and other files for papers."""
