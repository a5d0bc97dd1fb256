"""Times generated libraries against other people's. docs/performance.md gives the method."""
