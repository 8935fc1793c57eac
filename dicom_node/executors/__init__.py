"""Running analysis away from the process that asks for it: in a worker process, or on a Dask cluster."""
