"""What networks are built from: probes, shared layers, batches, vectors, checkpoints."""
