"""`mrc ask` on documents: its flags, and the stages as it prints them."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mrc_core.cli.arguments import count
from mrc_core.documents import Collection, Document, Stages, read_document
from mrc_core.documents.retrieval import KEPT, RETRIEVED, check_counts
from mrc_core.errors import InputError
from mrc_core.predictors.catalog import load
from mrc_core.text import MAX_PASSAGE_CHARACTERS


def add_document_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "documents",
        "With a PDF, Word or HTML file, or any of these flags, the files are searched.",
    ).add_argument
    add("--retrieve", type=count, metavar="N", help=f"BM25's passages; default: {RETRIEVED}")
    add("--keep", type=count, metavar="N", help=f"those that are read; default: {KEPT}")
    add("--reranker", metavar="M", help="a selector or ranker that picks which are kept")


def passages_from(args: Namespace) -> tuple[list[str], list[str], Stages | None]:
    """The passages to read, notices about their files, and the stages if they were retrieved."""
    asked_to_search = bool(args.retrieve or args.keep or args.reranker)
    if args.context_file is None:
        if asked_to_search:
            raise InputError("--retrieve, --keep and --reranker search files: use --context-file.")
        return args.context, [], None
    documents = [read_document(path, args.encoding) for path in args.context_file]
    if asked_to_search or any(document.unit != "line" for document in documents):
        stages = _retrieved(args, documents)
        return list(stages.passages), list(stages.notices), stages
    characters = sum(len(document.text) for document in documents)
    if characters > MAX_PASSAGE_CHARACTERS:
        raise InputError(
            f"The passage has {characters:,} characters; the limit is {MAX_PASSAGE_CHARACTERS:,}. "
            f"Shorten it, or search it for passages with --retrieve {RETRIEVED}."
        )
    notices = [notice for document in documents for notice in document.notices]
    return [document.text for document in documents], notices, None


def _retrieved(args: Namespace, documents: list[Document]) -> Stages:
    retrieve = args.retrieve or RETRIEVED
    keep = args.keep or min(KEPT, retrieve)
    check_counts(retrieve, keep)
    collection = Collection(documents)
    picker = load(args.reranker, device=args.device) if args.reranker else None
    return collection.retrieve(args.question, retrieve, keep, picker)


def add_stages(result: dict[str, Any], stages: Stages) -> None:
    """Give each span its file and place. Its `passage` is an index into `stages.retrieved`."""
    for answer in filter(None, [*result["answers"], result.get("evidence")]):
        answer.update(file=None, page=None, line=None, label=None)
        if answer["start"] is not None:
            place = stages.kept[answer["passage"]].passage.place_at(answer["start"])
            answer.update(place.fields, label=place.label)
    retrieved = []
    for hit in stages.retrieved:
        scores = {"rank": hit.rank, "bm25": hit.bm25, "score": hit.score, "kept": hit.kept}
        passage = hit.passage
        retrieved.append(
            {"label": passage.label, "text": passage.text, **passage.place.fields, **scores}
        )
    result["stages"] = {
        "searched": stages.searched,
        "reranker": stages.picker,
        "retrieved": retrieved,
    }


def stage_lines(result: dict[str, Any]) -> list[str]:
    if "stages" not in result:
        return []
    stages = result["stages"]
    kept = [hit for hit in stages["retrieved"] if hit["kept"]]
    lines = [
        f"Passages: {stages['searched']:,} searched, {len(stages['retrieved'])} retrieved by BM25, "
        f"{len(kept)} kept by {stages['reranker'] or 'BM25'}:"
    ]
    for number, hit in enumerate(kept, 1):
        score = "" if hit["score"] is None else f", then {hit['score']:.3f}"
        lines.append(f"  {number}. {hit['label']} (BM25 #{hit['rank']}, {hit['bm25']:.2f}{score})")
    return lines
