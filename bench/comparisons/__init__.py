"""One module for each group of rows; compare.py finds them all."""
