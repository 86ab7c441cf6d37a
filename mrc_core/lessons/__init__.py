"""Guided lessons. A step's fixed text says only what the architecture does; whatever depends on
the student's text or on the weights is computed from a trace."""

from mrc_core.lessons import (
    bidaf,
    keyword_bert,
    minimal_context,
    mv_lstm,
    ruminating,
    transformer,
    watching,
    writing,
)

_MODULES = bidaf, ruminating, minimal_context, keyword_bert, mv_lstm, transformer, writing, watching
#: Every lesson, by its id.
LESSONS = {module.LESSON.id: module.LESSON for module in _MODULES}
