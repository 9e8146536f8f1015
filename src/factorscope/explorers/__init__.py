"""The workbench: one state, a cache, a background runner and one module per panel."""
