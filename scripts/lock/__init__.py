"""Writes and checks out/kernels.lock. out/README.md says what the lock holds."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
