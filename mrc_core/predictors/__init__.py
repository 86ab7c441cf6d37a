"""Text in, results and traces out: tokenising, windows and decoding around each network."""
