"""Read CSV, Parquet, Excel, SAS and Stata files."""
