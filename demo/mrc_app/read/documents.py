"""Read with documents: the user's files, the passages picked from them, and the view of that."""

import hashlib
from functools import partial

import streamlit as st

from mrc_app.state import settings
from mrc_app.state.language import in_this_language
from mrc_app.state.session import digest
from mrc_app.state.settings import Setting
from mrc_app.widgets.display import Stopped, literal, palette, said, show_notices
from mrc_app.widgets.models import model_for_script, model_title, offered, open_model
from mrc_app.widgets.undo import destructive_button, offer_undo, show_undo
from mrc_app.widgets.uploads import FileEntry, store_file, stored_file, take_upload
from mrc_app.widgets.work import computed, heavy, parsing, quick, results
from mrc_core import InputError
from mrc_core.documents import Collection, Document, Stages, read_document
from mrc_core.documents.retrieval import KEPT, MAX_RETRIEVED, RETRIEVED
from mrc_core.files import Upload
from mrc_core.language import Message, translatable, translate
from mrc_core.notices import code_of
from mrc_core.predictors.protocols import RankingModel, SelectionModel
from mrc_core.reports.stages import stages_caption, stages_csv, stages_html
from mrc_core.tasks import Task
from mrc_core.text import MAX_QUESTION_CHARACTERS, check_text, has_text
from mrc_core.trace import Trace
from mrc_core.trace.results import Prediction

MOST_DOCUMENTS, MOST_MEGABYTES = 20, 20
QUESTION = Setting("documents-question", str, "")
_RETRIEVED = Setting("documents-retrieved", range(1, MAX_RETRIEVED + 1), RETRIEVED)
_KEPT = Setting("documents-kept", range(1, 21), KEPT)
_PICKER = Setting("documents-picker", str, "bm25")  # one of _PICKERS, or a ranker's name
_PICKERS = {"bm25": translatable("BM25 alone"), "selector": translatable("The sentence selector")}
_UNDO = "documents"


def _entries() -> list[FileEntry]:
    return list(settings.DOCUMENTS.value or [])


def _add(upload: Upload) -> None:
    """The same file again, as in another encoding, takes the place of the first."""
    checksum = hashlib.sha256(upload.data).hexdigest()
    others = [other for other in _entries() if other[1] != checksum]
    if len(others) >= MOST_DOCUMENTS:
        raise InputError(
            "{name} was not added: the limit is {count} files. Remove one first.",
            name=upload.name,
            count=MOST_DOCUMENTS,
        )
    entry = store_file(upload)
    name = entry[0]
    copies = 1
    while any(other[0] == entry[0] for other in others):  # so that a label names one file
        copies += 1
        entry[0] = f"{name} ({copies})"
    settings.DOCUMENTS.put([*others, entry])


def _remove(entry: FileEntry) -> None:
    def restore() -> None:
        if entry not in _entries():
            settings.DOCUMENTS.put([*_entries(), entry])

    if entry in _entries():
        settings.DOCUMENTS.put([other for other in _entries() if other != entry])
        offer_undo(_UNDO, Message("Removed {name}.", name=entry[0]), restore)


def _picker_title(picker: str) -> str:
    return translate(_PICKERS[picker]) if picker in _PICKERS else model_title(picker)


def choose_documents() -> None:
    """The file picker, and the list of files."""
    with st.container(key="documents"):
        label = translatable("PDF, Word, HTML or text files")
        take_upload("documents", label, _add, MOST_MEGABYTES, several=True)
    entries = _entries()
    with st.popover(translate("Files ({count})", count=len(entries)), key="documents-list"):
        for entry in entries:
            label = literal(translate("Remove {name}", name=entry[0]))
            key = f"document-{digest(entry)}"
            destructive_button(label, key, partial(_remove, entry), icon=":material/close:")
        if not entries:
            st.caption(translate("None yet."))
        show_undo(_UNDO)


def choose_retrieval() -> None:
    """How many passages are retrieved, what picks among them, and how many are read."""
    _RETRIEVED.slider(translate("BM25 retrieves"))
    pickers = [*_PICKERS, *offered(Task.RANKING)]
    label = translate("Picked by")
    st.selectbox(label, pickers, format_func=_picker_title, **_PICKER.among(pickers))
    _KEPT.slider(translate("The reader is given"))


def _read_or_refuse(upload: Upload) -> Document | InputError:
    """A refusal is remembered too, so that a scanned file is not parsed on every run."""
    try:
        return read_document(upload)
    except InputError as error:
        return InputError(*error.args)


def _document(entry: FileEntry) -> Document:
    key = ("document", *entry)
    if remembered := results.find(key):
        outcome = remembered[0]
    else:
        read = partial(_read_or_refuse, stored_file(entry))
        doing = literal(translate("Reading {name}", name=entry[0]))
        outcome = computed(key, read, parsing, doing)
    if isinstance(outcome, InputError):
        raise InputError(*outcome.args)
    return outcome


def _collection() -> tuple[Collection, str]:
    """The files that can be read, and a name for them. Each of the others is named on the page."""
    entries = _entries()
    if not entries:
        raise Stopped(translatable("Add your files, and ask a question about them."))
    documents = []
    readable = []
    refusals = []
    for entry in entries:
        try:
            documents.append(_document(entry))
            readable.append(entry)
        except Stopped:
            raise
        except InputError as error:
            refusals.append(translate(error))
    if not documents:
        raise InputError(said(refusals))
    show_notices(Message("Left out: {cause}", cause=refusal) for refusal in refusals)
    name = digest(readable)
    return computed(
        ("collection", name), lambda: Collection(documents), heavy, translatable("Indexing")
    ), name


def retrieve(question: str) -> Stages:
    """Draws its progress, and any notices about the files."""
    collection, collection_name = _collection()
    if not has_text(question):
        raise Stopped(translatable("Now ask a question about your files."))
    check_text(question, translatable("question"), MAX_QUESTION_CHARACTERS)
    count, chosen = _RETRIEVED.value, _PICKER.value
    kept_count = min(_KEPT.value, count)
    picker: SelectionModel | RankingModel | None = None
    if chosen == "selector":
        picker = open_model(model_for_script(Task.SELECTION, question), Task.SELECTION)
    elif chosen != "bm25":
        picker = open_model(chosen, Task.RANKING)
    weights = (picker.name, picker.weights) if picker else ()
    try:
        stages = computed(
            ("stages", collection_name, question, count, kept_count, *weights),
            lambda: collection.retrieve(question, count, kept_count, picker),
            heavy if picker else quick,
            translatable("Picking passages"),
        )
    except InputError as error:
        if code_of(error.args[0]) == "no-shared-word":  # a result of the search, not a fault
            raise Stopped(*error.args) from None
        raise
    show_notices(stages.notices)
    return stages


def show_stages(stages: Stages, trace: Trace[Prediction]) -> None:
    """`trace` is the reader's on `stages.passages`, or on those of them that were not left out."""
    picker = model_title(stages.picker) if stages.picker else None
    st.html(stages_html(stages, trace, palette(), picker))
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        st.caption(stages_caption(stages))
        st.download_button(
            "CSV",
            in_this_language(partial(stages_csv, stages, trace)),
            "stages.csv",
            "text/csv",
            key="csv-stages",
            on_click="ignore",
            type="tertiary",
        )
