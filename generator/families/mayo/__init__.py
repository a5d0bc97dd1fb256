"""MAYO signatures."""
