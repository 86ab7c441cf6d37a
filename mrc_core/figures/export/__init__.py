"""A trace outside the app: as a handout, in a notebook, or as a picture file."""
