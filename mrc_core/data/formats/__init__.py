"""From a CSV, workbook, JSON or Parquet file to a table, before any column has a meaning."""
