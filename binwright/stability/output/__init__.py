"""Reports, figures and CSV files of stability results."""
