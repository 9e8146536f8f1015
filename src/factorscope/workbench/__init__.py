"""Linked panels over one session."""
