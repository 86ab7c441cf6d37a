"""Read with documents: the user's files, the passages picked from them, and the view of that."""

import hashlib
from functools import partial

import streamlit as st

from mrc_app.shell.language import in_this_language
from mrc_app.state import keys
from mrc_app.state.session import digest, keep, kept, put
from mrc_app.state.workspace import LARGEST_FILE
from mrc_app.widgets.display import Stopped, literal, palette, said, show_notices
from mrc_app.widgets.models import BY_SCRIPT, model_for, model_title, offered, open_model
from mrc_app.widgets.undo import destructive_button, offer_undo, show_undo
from mrc_app.widgets.uploads import FileEntry, store_file, stored_file, take_upload
from mrc_app.widgets.work import computed, heavy, parsing, quick, results
from mrc_core import InputError
from mrc_core.documents import Collection, Document, Stages, read_document
from mrc_core.documents.retrieval import KEPT, MAX_RETRIEVED, RETRIEVED
from mrc_core.files import Upload
from mrc_core.language import Message, translatable, translate
from mrc_core.reports.stages import stages_caption, stages_csv, stages_html
from mrc_core.tasks import Task
from mrc_core.text import MAX_QUESTION_CHARACTERS, check_text
from mrc_core.trace import Trace
from mrc_core.trace.results import Prediction

VIEW = translatable("Stages")
MOST_DOCUMENTS = 20  # fewer than the files that a workspace keeps
MOST_KEPT = 20
_RETRIEVED, _KEPT, _PICKER = "documents-retrieved", "documents-kept", "documents-picker"
_BM25, _SELECTOR = translatable("BM25 alone"), translatable("The sentence selector")
_UNDO = "documents"


def _entries() -> list[FileEntry]:
    return list(st.session_state.get(keys.DOCUMENTS) or [])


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
    put(keys.DOCUMENTS, [*others, entry])


def _remove(entry: FileEntry) -> None:
    def restore() -> None:
        if entry not in _entries():
            put(keys.DOCUMENTS, [*_entries(), entry])

    if entry in _entries():
        put(keys.DOCUMENTS, [other for other in _entries() if other != entry])
        offer_undo(_UNDO, Message("Removed {name}.", name=entry[0]), restore)


def _picker_title(picker: str) -> str:
    return translate(picker) if picker in (_BM25, _SELECTOR) else model_title(picker)


def choose_documents() -> None:
    """The file picker, the list of files, and the settings of retrieval."""
    keep(keys.DOCUMENTS)
    megabytes = LARGEST_FILE // 10**6
    take_upload("documents", translatable("PDFs and text files"), _add, megabytes, several=True)
    entries = _entries()
    with st.container(horizontal=True, gap="xsmall"):
        with st.popover(translate("Files ({count})", count=len(entries)), key="documents-list"):
            for entry in entries:
                label = literal(translate("Remove {name}", name=entry[0]))
                key = f"document-{digest(entry)}"
                destructive_button(label, key, partial(_remove, entry), icon=":material/close:")
            if not entries:
                st.caption(translate("None yet."))
            show_undo(_UNDO)
        with st.popover(translate("Retrieval"), key="documents-settings"):
            st.slider(translate("BM25 retrieves"), 1, MAX_RETRIEVED, **kept(_RETRIEVED, RETRIEVED))
            pickers = [_BM25, _SELECTOR, *offered(Task.RANKING)]
            if keep(_PICKER, _BM25) not in pickers:
                put(_PICKER, _BM25)
            st.selectbox(
                translate("Picked by"), pickers, format_func=_picker_title, **kept(_PICKER)
            )
            st.slider(translate("The reader is given"), 1, MOST_KEPT, **kept(_KEPT, KEPT))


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
        raise Stopped(translatable("Add PDFs or text files, and ask a question about them."))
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
    check_text(question, translatable("question"), MAX_QUESTION_CHARACTERS)
    count = keep(_RETRIEVED, RETRIEVED)
    kept_count = min(keep(_KEPT, KEPT), count)
    chosen = keep(_PICKER, _BM25)
    picker = None
    if chosen == _SELECTOR:
        picker = open_model(model_for(BY_SCRIPT, Task.SELECTION, question), Task.SELECTION)
    elif chosen != _BM25:
        picker = open_model(chosen, Task.RANKING)
    weights = (picker.name, picker.weights) if picker else ()
    stages = computed(
        ("stages", collection_name, question, count, kept_count, *weights),
        lambda: collection.retrieve(question, count, kept_count, picker),
        heavy if picker else quick,
        translatable("Picking passages"),
    )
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
