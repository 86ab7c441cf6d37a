"""What figures are made of: colours, heatmaps, bars, captions and the `Panel` that holds them."""
