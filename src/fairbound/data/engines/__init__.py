"""Tables that stay in DuckDB, Polars, Dask or Spark, which make every pass over the rows."""
