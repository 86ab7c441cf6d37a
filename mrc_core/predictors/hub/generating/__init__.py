"""Models that write their answer: from a prompt to text, its attention and its sources."""
