"""From a data file to examples."""
