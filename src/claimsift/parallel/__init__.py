"""Running tasks on threads, processes or Dask, and resuming them."""
