"""Readers turn a kernel's file back into IR, and refuse what our printers do not write."""
