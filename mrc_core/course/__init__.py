"""What a course needs around the lessons: their exports, and a notebook's checks."""

from mrc_core.lessons import LESSONS, writing

#: Every lesson of the Learn page, by title. Those of `LESSONS` need no download.
COURSE = {**LESSONS, writing.LESSON.title: writing.LESSON}
