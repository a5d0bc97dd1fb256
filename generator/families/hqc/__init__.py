"""The HQC KEM."""
