"""Arrays in, arrays out. Every routine takes a stack of problems on the leading axis."""
