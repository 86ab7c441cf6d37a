"""The rules for a pipeline's log, whose columns must be told by their values as well as names."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mrc_core.data.cells import first_text, unpacked_cell
from mrc_core.data.headers import Columns, Sample, holders_of, key_of, without_copies
from mrc_core.text import count_tokens

# Entries of the table of names that are no roles, but lead to one.
REFERENCE_OR_RESPONSE = "reference or response"
IDEAL_PASSAGES = "ideal passages"
_PLAIN_PASSAGES = ("context", "passage", "paragraph", "passages", "paragraphs", "ctxs")
_SOME_ANSWER = re.compile(
    r"""
      (?!(is|has|n|num|no|orig|plausible)_) \w+_(answer|response|output|prediction)
    | (answer|response|output|prediction)_?(v?\d+|[a-z])
    | result
    """,
    re.VERBOSE,
)


class ReadingColumns(Columns):
    """A reading file has passages and questions. A log needs a response and one more column."""

    def needed(self, found: Mapping[str, Any]) -> Sequence[str]:
        is_log = "response" in found and ("answer" in found or "context" in found)
        return () if is_log else self.required

    def candidates(self, sample: Sample, settled: Mapping[str, str]) -> dict[str, list[str]]:
        """A column called `answer` is the response beside a reference, and else the reference."""
        found = super().candidates(sample, settled)
        plain = found.pop(REFERENCE_OR_RESPONSE, [])
        ideal = found.pop(IDEAL_PASSAGES, [])
        if sample.rows and not any(map(sample.values, found.get("response", ()))):
            found.pop("response", None)  # a test set that has not been run yet
        has_reference = "answer" in settled or "answer" in found
        is_open = "response" not in settled and "response" not in found
        if any(_holds(sample, column, _is_flag_or_link) for column in found.get("answer", ())):
            has_reference = False  # `target` or `reference` may mean something else, so it is asked
        if any(_holds(sample, column, _is_file_names) for column in found.get("context", ())):
            del found["context"]
        if plain and has_reference and is_open and _holds(sample, plain[0], _is_text):
            found["response"] = plain
        elif plain and "answer" not in settled:
            named = [column for column in found.get("answer", ()) if sample.values(column)]
            found["answer"] = without_copies([*named, *plain], sample)
        # What should have been retrieved is for a reader to read: a pipeline never saw it.
        has_response = settled.get("response") or "response" in found
        if ideal and not has_response and "context" not in settled:
            found.setdefault("context", ideal)
        return found

    def guesses(self, sample: Sample, found: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
        used = {column for columns in found.values() for column in columns}
        free = [name for name in sample.header if used.isdisjoint([name, *holders_of(name)])]
        holders = {holder for column in used for holder in holders_of(column)}
        unknown = [name for name in free if name not in holders and not self.role_of(name)]
        answers = [
            name
            for name in unknown
            if _SOME_ANSWER.fullmatch(key_of(name)) and _holds(sample, name, _is_text)
        ]
        guesses = {"answer": answers, "response": answers}
        if found.get("response"):
            guesses["question"] = [name for name in unknown if _holds(sample, name, _is_question)]
            guesses["context"] = [name for name in unknown if _holds(sample, name, _is_passages)]
            for column in found.get("answer", ()) if "answer" not in self.chosen else ():
                if key_of(column) == "reference" and _holds(sample, column, _is_paragraphs):
                    guesses["context"].append(column)  # Phoenix's name for what was retrieved
        elif "response" not in found and self._may_be_responses(sample, found):
            return {"response": [*found["answer"], *answers], "answer": [*found["answer"]]}
        return {role: columns for role, columns in guesses.items() if columns and role not in found}

    def _may_be_responses(self, sample: Sample, found: Mapping[str, Sequence[str]]) -> bool:
        """True for a lone `answer` beside retrieved passages that mostly do not hold its text."""
        if "answer" in self.chosen or not found.get("answer") or not found.get("context"):
            return False
        answer, passages = found["answer"][0], found["context"][0]
        is_short = not _holds(sample, answer, _is_sentence)
        if key_of(answer) != "answer" or (key_of(passages) in _PLAIN_PASSAGES and is_short):
            return False
        if not _holds(sample, passages, _is_passages) or not _holds(sample, answer, _is_text):
            return False
        rows = [row for row in sample.rows if isinstance(row.get(answer), str)]
        copied = sum(row[answer].lower() in str(row.get(passages)).lower() for row in rows)
        return 2 * copied < len(rows)


def _holds(sample: Sample, column: str, test: Callable[[Any], bool]) -> bool:
    """True if most of a column's values pass a test."""
    values = sample.values(column)
    return 2 * sum(map(test, values)) > len(values)


def _is_text(value: Any) -> bool:
    is_number = type(value) is int
    return is_number or (isinstance(value, str) and isinstance(unpacked_cell(value), str))


def _is_question(value: Any) -> bool:
    return isinstance(value, str) and value.rstrip().endswith(("?", "？"))


def _is_flag_or_link(value: Any) -> bool:
    return str(value).lower() in ("0", "1", "true", "false") or str(value).startswith("http")


def _is_file_names(value: Any) -> bool:
    return bool(re.fullmatch(r"https?://\S+|\S+\.[a-z]{2,4}", first_text(value)[:300]))


def _is_paragraphs(value: Any) -> bool:
    return isinstance(value, str) and len(value) > 300 and "\n\n" in value


def _is_sentence(value: Any) -> bool:
    return isinstance(value, str) and count_tokens(value[:200]) >= 5 and "://" not in value[:20]


def _is_passages(value: Any) -> bool:
    """True for a list that begins with a sentence, or with an object that holds one."""
    match unpacked_cell(value):
        case [dict(first), *_]:
            return any(map(_is_sentence, first.values()))
        case [first, *_]:
            return _is_sentence(first)
    return False
