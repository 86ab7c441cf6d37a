"""What a visitor has chosen and typed, and how it is kept on disk and in links."""
