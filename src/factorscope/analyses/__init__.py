"""One module per verb: check the input, call the core, return a frozen, labelled result."""
