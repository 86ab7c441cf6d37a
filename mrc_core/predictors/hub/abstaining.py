"""Whether an extractive model was trained to say "no answer". No weight shows it."""

import re
from dataclasses import dataclass
from pathlib import Path

from mrc_core.language import Message, translatable
from mrc_core.notices import Notice

# squad2, squad_v2 and SQuAD-2.0, but not squad-2epochs or squad-2024.
_SQUAD_2 = re.compile(r"squad[-_ ]?v?2(?![a-z\d])", re.IGNORECASE)
_SQUAD = re.compile("squad", re.IGNORECASE)
_HOW_TO_SET = Message(
    "To set it, use --abstain or --no-abstain, or list its datasets in its model card."
)


@dataclass(frozen=True)
class Abstaining:
    allowed: bool
    reason: Notice
    guessed: bool = False  # then every answer carries the reason


def _card_datasets(folder: Path | None) -> list[str]:
    if folder is None or not (folder / "README.md").is_file():
        return []
    from huggingface_hub import ModelCard

    text = (folder / "README.md").read_text("utf-8-sig", errors="replace")
    if not text.lstrip().startswith("---"):  # ModelCard would log a warning
        return []
    try:
        datasets = ModelCard(text, ignore_metadata_errors=True).data.get("datasets")
    except Exception:  # a card that is not valid YAML says nothing
        return []
    if isinstance(datasets, list):
        return [str(name) for name in datasets]
    return [str(datasets)] if datasets else []


def as_set(name: str, allowed: bool) -> Abstaining:
    if allowed:
        return Abstaining(True, Notice("abstains-set", "{name} is set to abstain.", name=name))
    return Abstaining(False, Notice("answers-set", "{name} is set never to abstain.", name=name))


def from_evidence(name: str, folder: Path | None) -> Abstaining:
    """The card's datasets decide. Failing those, the name is a guess."""
    datasets = _card_datasets(folder)
    if any(_SQUAD_2.search(dataset) for dataset in datasets):
        template = translatable("{name} may abstain: its model card lists SQuAD 2.0.")
        return Abstaining(True, Notice("abstains-by-card", template, name=name))
    if _SQUAD_2.search(Path(name.partition("@")[0]).name):
        template = translatable(
            "{name} may abstain, only because its name mentions SQuAD 2.0. {advice}"
        )
        reason = Notice("abstains-by-name", template, name=name, advice=_HOW_TO_SET)
        return Abstaining(True, reason, guessed=True)
    if any(_SQUAD.search(dataset) for dataset in datasets):
        template = translatable(
            "{name} never abstains: its model card lists SQuAD 1.1, not SQuAD 2.0."
        )
        return Abstaining(False, Notice("answers-by-card", template, name=name))
    template = translatable(
        "{name} never abstains here, as nothing says that it was trained to. {advice}"
    )
    reason = Notice("answers-by-default", template, name=name, advice=_HOW_TO_SET)
    return Abstaining(False, reason, guessed=True)
