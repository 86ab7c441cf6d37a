"""What `mrc train` runs. Inference never imports this package."""
