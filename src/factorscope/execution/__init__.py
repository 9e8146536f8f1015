"""Threads, chunks, memory limits and progress."""
