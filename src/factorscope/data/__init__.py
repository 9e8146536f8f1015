"""Data containers, readers and bundled sets."""
