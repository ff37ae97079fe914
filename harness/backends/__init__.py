"""Where evaluations are computed: in this process, or on Dask workers."""
