"""Out-of-core fitting and scoring: counts are accumulated in batches from Parquet or Spark."""
