"""The inputs of Read and Compare: a question, with typed passages or with the user's documents."""

import re
from dataclasses import dataclass
from typing import Any

import streamlit as st

from mrc_app.flow.page import Places, close_options
from mrc_app.read import documents
from mrc_app.shell.share import offer
from mrc_app.state import history, settings
from mrc_app.state.session import take_draft
from mrc_app.state.settings import Setting
from mrc_app.widgets.display import controls, literal
from mrc_app.widgets.inputs import (
    BORDER,
    as_typed,
    example_picker,
    line_box,
    text_box,
    use_passage_file,
)
from mrc_app.widgets.uploads import take_for_parsing
from mrc_core.documents import Stages
from mrc_core.figures.draw.captions import percent
from mrc_core.language import translatable, translate
from mrc_core.tasks import Task
from mrc_core.text import check_reading_input, has_text
from mrc_core.text.passages import check_passage_count, join_passages
from mrc_core.trace.results import Prediction

_TYPED_BORDER = re.compile(r"\r?\n[ \t]*---[ \t]*\r?\n")
_MOST_BUTTONS = 10
_NEW_PASSAGE = Setting("new-passage", str, "")


@dataclass(frozen=True)
class Texts:
    """What a reader is given.

    Attributes:
        left_out: The indices of the passages that the user has left out.
        stages: How the passages were picked, if they come from documents.
    """

    question: str
    passages: list[str]
    left_out: set[int]
    stages: Stages | None

    @property
    def context(self) -> str:
        """The passages as one text. One left out is blank, so the rest keep their numbers."""
        if len(self.passages) == 1:
            return self.passages[0]
        numbered = enumerate(self.passages)
        return join_passages("" if index in self.left_out else text for index, text in numbered)

    @property
    def link_values(self) -> dict[str, Any]:
        """A link cannot hold documents, so it holds the passages that were read."""
        if self.stages is None:
            return {}
        passage = BORDER.join(self.passages)
        return {settings.QUESTION.key: self.question, settings.PASSAGE.key: passage}

    @property
    def not_in_link(self) -> list[str]:
        return [translatable("your files, only the passages that were read")] if self.stages else []

    def show_shares(self, prediction: Prediction) -> None:
        """A button for each passage, with its share. It leaves the passage out, or puts it back."""
        if len(prediction.passages) != len(self.passages):
            return
        shares = [passage.share for passage in prediction.passages]
        best_first = sorted(set(range(len(shares))) - self.left_out, key=lambda i: -shares[i])
        with controls("passages", horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.caption(translate("Click a passage to leave it out:"), width="content")
            for index in sorted({*best_first[:_MOST_BUTTONS], *self.left_out}):
                label = f"**{index + 1}** · {literal(percent(shares[index]))}"
                if index in self.left_out:
                    label = translate("~~{number}~~ left out", number=index + 1)
                about = (
                    self.stages.labels[index] if self.stages else f"{self.passages[index][:80]}…"
                )
                numbers = [str(other + 1) for other in sorted(self.left_out ^ {index})]
                st.button(
                    label,
                    key=f"passage-{index}",
                    help=literal(translate(about)),
                    on_click=settings.LEFT_OUT.put,
                    args=[numbers or None],
                    disabled=best_first == [index],
                    size="small",
                )
            if len(best_first) > _MOST_BUTTONS:
                count = translate(
                    "(the best {shown} of {total:,})", shown=_MOST_BUTTONS, total=len(best_first)
                )
                st.caption(count, width="content")


def _add_passage() -> None:
    take_draft(_NEW_PASSAGE.key)
    if has_text(_NEW_PASSAGE.value):
        settings.PASSAGE.put(settings.PASSAGE.value.rstrip() + BORDER + _NEW_PASSAGE.value.strip())
        _NEW_PASSAGE.put("")
        close_options()


def _use_documents() -> None:
    """A question that was typed for no passage of the user's own is meant for the documents."""
    group = history.TEXTS[Task.READING]
    brought = group.brought(group.current())
    if list(brought) == [settings.QUESTION.key] and not documents.QUESTION.value:
        documents.QUESTION.put(settings.QUESTION.value)
    settings.SOURCE.put("documents")
    settings.VIEW["read"].put("retrieval")
    close_options()


def _show_other_sources() -> None:
    label = translate("Ask about your documents")
    st.button(label, on_click=_use_documents, icon=":material/folder_open:", width="stretch")
    with st.expander(translate("Take the passage from a file")):
        label = translatable("A text file with the passage")
        take_for_parsing(settings.PASSAGE.key, label, megabytes=1)
    with st.expander(translate("Add another passage")):
        st.text_area(translate("Another passage"), **_NEW_PASSAGE.widget())
        st.button(translate("Add it"), on_click=_add_passage, type="primary")
        st.caption(
            translate("Passages compete for the answer. In the box, a line of `---` parts them.")
        )


def show_boxes(places: Places, page: str) -> tuple[str, str | None]:
    """Draws the inputs. Gives the question, and the typed text or None if documents are in use."""
    if settings.SOURCE.value:
        label = translate("Back to the passage")
        look: dict[str, Any] = {"icon": ":material/arrow_back:", "width": "stretch"}
        places.example.button(label, on_click=settings.SOURCE.put, args=[None], **look)
        with places.inputs:
            hint = translate("Ask about your files")
            question = line_box(translate("Question"), documents.QUESTION, placeholder=hint)
            documents.choose_documents()
        with places.options:
            documents.choose_retrieval()
        offer(None, not_in_link=[translatable("your files")])
        return question, None
    use_passage_file()
    with places.example:
        example_picker(Task.READING, page)
    with places.inputs:
        question = line_box(translate("Question"), settings.QUESTION)
        text = text_box(translate("Passage"), settings.PASSAGE)
    with places.options:
        _show_other_sources()
    return question, text


def _typed_passages(text: str) -> list[str]:
    """A line of three hyphens ends a passage."""
    passages = [passage for passage in _TYPED_BORDER.split(as_typed(text)) if has_text(passage)]
    check_passage_count(len(passages))
    return passages if len(passages) > 1 else [text]


def checked_texts(question: str, text: str | None) -> Texts:
    """What `show_boxes` gave, ready for a reader. With documents this retrieves the passages."""
    stages = documents.retrieve(question) if text is None else None
    passages = list(stages.passages) if stages else _typed_passages(text or "")
    settings.LEFT_OUT.tie(*passages)
    numbers = settings.LEFT_OUT.value or ()
    left_out = {index for index in range(len(passages)) if str(index + 1) in numbers}
    texts = Texts(question, passages, left_out if len(left_out) < len(passages) else set(), stages)
    check_reading_input(question, texts.context)
    return texts
