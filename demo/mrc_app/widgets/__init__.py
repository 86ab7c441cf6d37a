"""The controls and displays that several pages use."""
