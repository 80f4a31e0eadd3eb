"""Circles in images: edges, the round ones among them, and the search that `find_circles` runs."""
