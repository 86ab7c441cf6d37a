"""What surrounds every page: the bar at the top, sharing, the language and the tour."""
