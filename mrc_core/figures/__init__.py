"""Pure functions from a trace's fields to Plotly figures. Nothing here imports torch."""
