"""The parts of a session: the shared one, and one for each panel."""
