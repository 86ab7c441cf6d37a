"""The first screen's one line on what this is, and a short tour."""

import streamlit as st

from mrc_app.display import controls

_TOUR = """
1. **Ask.** Type any passage and question, in English or Chinese. A trained model answers.
2. **Hover.** Hover over a word, or tap it: the other text is tinted by the model's attention, and
   the word's line is framed in the figure. A click pins it.
3. **Look further.** Each button above the figure opens another part of the same pass.
4. **Interfere.** *What if…* silences a word, tests whether attention mattered, or tries to
   mislead the model.
5. **Go on.** *Learn* takes each model step by step, and *Errors* finds why one
   fails on your file.
"""


def show_introduction() -> None:
    with controls("introduction", horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(
            "See how a model reads. Type your own passage and question, or hover over a word.",
            width="content",
        )
        with st.popover("Tour", type="tertiary"):
            st.container(width=420).markdown(_TOUR)
