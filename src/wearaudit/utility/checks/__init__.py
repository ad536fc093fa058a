"""One module for each kind of thing that analysts estimate from tables. `registry.py` lists them."""
