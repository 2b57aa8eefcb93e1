"""The built-in readers, one to a file."""
