"""What the app's pages are built from. Private to the app."""
