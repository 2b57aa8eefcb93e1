"""What a key or the palette can do. `table.py` lists the commands; each is a function of the host."""
