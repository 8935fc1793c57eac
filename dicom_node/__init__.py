"""The service: receiving, the job store, result objects and the command line."""

__version__ = "0.1.0"
