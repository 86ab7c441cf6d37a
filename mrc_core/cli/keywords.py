"""Mine a keyword dictionary from a corpus of domain and text rows."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from mrc_core.cli.arguments import count, finite
from mrc_core.cli.exports import problem_lines
from mrc_core.files import check_writable
from mrc_core.keywords.dictionary import phrase_text
from mrc_core.keywords.mining import DEFAULT_DIFF_IDF, Mining, MiningSettings

_SHOWN = 12


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", type=Path, metavar="CORPUS")
    add("--out", type=Path, metavar="F", help="write the dictionary, for --dictionary")
    add("--threshold", type=finite, default=DEFAULT_DIFF_IDF, help="least diff-idf (default 1.5)")
    add("--min-count", type=count, help="least documents in the domain (default 5; small corpus 2)")
    add("--min-pmi", type=finite, help="least PMI of a phrase (default 6; small corpus 4)")
    add("--min-character-pmi", type=finite, help="the same for Chinese words (default 3)")


def run(args: Namespace) -> Any:
    from mrc_core.data.datasets import load_corpus

    if args.out:
        check_writable(args.out)
    corpus = load_corpus(args.corpus)
    flags = {name: getattr(args, name) for name in ("min_count", "min_pmi", "min_character_pmi")}
    chosen = {name: value for name, value in flags.items() if value is not None}
    settings = replace(MiningSettings.for_size(len(corpus.examples)), **chosen)
    mining = Mining(((document.domain, document.text) for document in corpus.examples), settings)
    dictionary = mining.dictionary(args.threshold)
    if args.out:
        dictionary.save(args.out)
    domains: dict[str, list[dict[str, Any]]] = {domain: [] for domain in mining.sizes}
    for spread in mining.candidates:
        if spread.diff_idf >= args.threshold:
            counts = {"inside": spread.inside, "outside": spread.outside}
            domains[spread.domain].append(
                {"text": phrase_text(spread.phrase), "diff_idf": spread.diff_idf, **counts}
            )
    return {
        "documents": len(corpus.examples),
        "count": len(dictionary.entries),
        "settings": dictionary.method,
        "domains": domains,
        "notices": list(corpus.notices),
        "problems": [asdict(problem) for problem in corpus.problems],
    }


def show(result: Any) -> str:
    lines = [f"{result['count']:,} keywords from {result['documents']:,} documents"]
    for domain, keywords in result["domains"].items():
        best = ", ".join(keyword["text"] for keyword in keywords[:_SHOWN])
        lines.append(f"{domain} ({len(keywords):,}): {best}")
    return "\n".join(lines + result["notices"] + problem_lines(result["problems"]))
