"""Other programs' files, to and from arrays."""
