"""The playground, the rotation explorer and the lessons."""
