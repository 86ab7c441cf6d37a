"""The parts of the Match page."""
