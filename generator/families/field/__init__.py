"""Any finite field: its arithmetic, and the optional features that a spec adds to it."""
