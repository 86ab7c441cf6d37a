"""What a course needs around the lessons: their exports, and a notebook's checks."""
