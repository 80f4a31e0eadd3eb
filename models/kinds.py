"""The kinds of segment, and of model: each is a special case of the next."""

DOT, LINE, ARC, CONIC = range(4)
NUMBERS = (0, 2, 3, 5)
"""How many numbers each takes to store. After a smooth joint it takes one fewer."""
