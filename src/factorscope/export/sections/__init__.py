"""One module per kind of result: its figure, tables, methods text and summary."""
