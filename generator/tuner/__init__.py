"""`fieldsmith tune` times a set's candidate methods on this machine, and writes down the winners.

`search.py` decides, `contest.py` builds and times, and `spec_file.py` writes.
"""
