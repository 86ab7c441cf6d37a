"""What a course needs around the lessons: their exports, and a notebook's checks."""

from mrc_core.lessons import LESSONS, watching, writing

#: Every lesson of the Learn page, by title.
COURSE = LESSONS | {lesson.title: lesson for lesson in (writing.LESSON, watching.LESSON)}
