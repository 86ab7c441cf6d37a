"""The parts of scripts/benchmark.py. Each has `measure(settings)`, which yields figures."""
