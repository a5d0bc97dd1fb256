"""fieldsmith generates finite-field code. The command line is its public interface."""

__version__ = "0.1.0"
