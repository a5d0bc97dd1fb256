"""Unbalanced Oil and Vinegar signatures."""
