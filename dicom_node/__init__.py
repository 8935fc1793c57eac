"""The service: receiving, the job store, result objects and the command line."""
