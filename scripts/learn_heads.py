"""Learn which heads of a generator point to the sentence that its answer came from, and test them.

Usage: python scripts/learn_heads.py learn MODEL squad-train-v1.1.json [--questions N] [--cache D]
       python scripts/learn_heads.py measure MODEL squad-dev-v1.1.json [--questions N] [--cache D]

Both take a seeded sample of the questions whose passage has three sentences or more, and use those
that the model answers rightly: its answer contains a gold one. `learn` writes the model's entry in
trusted_heads.json. `measure` says how often the first source holds a gold answer's place.

With --cache, a question is answered once, so a run can be stopped and taken up again. The cache
holds every head's attention, and so stays good when other heads are learnt.
"""

import argparse
import json
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import mrc_core
from mrc_core.analysis.scoring.metrics import bootstrap_interval, contains
from mrc_core.data.examples import Question
from mrc_core.data.questions import load_questions
from mrc_core.predictors.hub.generating import sources
from mrc_core.predictors.hub.generating.sources import TrustedHead
from mrc_core.predictors.hub.opening import fingerprint
from mrc_core.text import tokenize
from mrc_core.text.sentences import overlaps

HEADS_KEPT = 16
FOLDS = 5
SHORT_PASSAGE = 600  # characters; `learn` takes no longer one, as time goes with length


@dataclass(frozen=True)
class Answered:
    """A right answer: what each head gave each sentence while it was written."""

    attention: NDArray[np.float32]  # (layer, head, sentence)
    is_gold: NDArray[np.bool_]  # (sentence,)

    def finds_gold(self, heads: Sequence[TrustedHead]) -> bool:
        return bool(self.is_gold[sources.pooled(self.attention, heads).argmax()])


def sample(path: Path, count: int, longest: float) -> list[Question]:
    """A smaller sample is the beginning of a larger one."""
    questions = load_questions(path).examples
    random.Random(0).shuffle(questions)
    chosen = []
    for item in questions:
        if len(item.context) <= longest and len(sources.sentences_read(item.context, ())) >= 3:
            chosen.append(item)
        if len(chosen) == count:
            break
    return chosen


def read(model: Any, item: Question) -> dict[str, Any]:
    """The answer, and its (layer, head, answer word, sentence) attention."""
    trace = model.trace(item.question, item.context)
    attention = np.zeros(0, np.float32)
    if "answer_attention" in trace:
        field = trace["answer_attention"]
        sentences = sources.sentences_read(item.context, ())
        attention = sources.by_sentence(field.values, field.axes[3].tokens, sentences)
    return {"answer": trace.prediction.text, "attention": attention}


def cached_read(model: Any, item: Question, cache: Path | None) -> dict[str, Any]:
    if cache is None:
        return read(model, item)
    path = cache / f"{model.weights}-{item.id}.npz"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(path, **read(model, item))
    return dict(np.load(path))


def right_answers(model: Any, questions: Sequence[Question], cache: Path | None) -> list[Answered]:
    answered = []
    for item in questions:
        reading = cached_read(model, item, cache)
        answer = str(reading["answer"])
        if not answer or not contains(answer, [gold.text for gold in item.golds or ()]):
            continue
        weights = sources.answer_word_weights(tokenize(answer), item.question)
        is_gold = [
            any(overlaps(sentence, gold) for gold in item.gold_ranges)
            for sentence in sources.sentences_read(item.context, ())
        ]
        answered.append(Answered(weights @ reading["attention"], np.array(is_gold)))
    return answered


def fitted_weights(on_gold: torch.Tensor, on_passage: torch.Tensor) -> torch.Tensor:
    """Head weights that sum to one, and raise the mean log share of the gold sentence.

    Both arguments are (answer, head). Few steps are taken, which keeps many heads in play.
    """
    logits = torch.zeros(on_gold.shape[1], requires_grad=True)
    optimiser = torch.optim.Adam([logits], lr=0.1)
    for _ in range(60):
        weights = logits.softmax(0)
        optimiser.zero_grad()
        torch.autograd.backward(-((on_gold @ weights) / (on_passage @ weights)).log().mean())
        optimiser.step()
    return logits.detach().softmax(0)


def learnt_heads(answered: Sequence[Answered]) -> list[TrustedHead]:
    on_gold = np.array([each.attention[..., each.is_gold].sum(-1) for each in answered])
    on_passage = np.array([each.attention.sum(-1) for each in answered])
    weights = fitted_weights(torch.tensor(on_gold).flatten(1), torch.tensor(on_passage).flatten(1))
    best = weights.topk(min(HEADS_KEPT, len(weights)))
    heads = []
    for position, weight in zip(
        best.indices.tolist(), best.values / best.values.sum(), strict=True
    ):
        layer, head = divmod(position, on_gold.shape[2])
        heads.append(TrustedHead(layer + 1, head + 1, round(float(weight), 4)))
    return heads


def rate(hits: Sequence[bool]) -> str:
    low, high = bootstrap_interval([float(hit) for hit in hits])
    return f"{sum(hits)} of {len(hits)}, {np.mean(hits):.1%} (95%: {low:.1%} to {high:.1%})"


def learn(model: Any, answered: Sequence[Answered], note: str) -> None:
    hits = []
    for fold in range(FOLDS):
        heads = learnt_heads([each for i, each in enumerate(answered) if i % FOLDS != fold])
        hits += [each.finds_gold(heads) for each in answered[fold::FOLDS]]
    print(f"Learnt heads, cross-validated: {rate(hits)}")
    path = Path(sources.__file__).with_name(sources.HEADS_FILE)
    entries = json.loads(path.read_bytes())
    entries[model.name.removeprefix("hf:")] = {
        "fingerprint": fingerprint(model.model, model.prompter.tokenizer),
        "learnt_on": note,
        "heads": [asdict(head) for head in learnt_heads(answered)],
    }
    path.write_text(json.dumps(entries, indent=1) + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["learn", "measure"])
    parser.add_argument("model", help="such as hf:google/flan-t5-small")
    parser.add_argument("file", type=Path)
    parser.add_argument("--questions", type=int, default=300)
    parser.add_argument("--cache", type=Path)
    args = parser.parse_args()
    longest = SHORT_PASSAGE if args.action == "learn" else np.inf
    questions = sample(args.file, args.questions, longest)
    model = mrc_core.load(args.model)
    answered = right_answers(model, questions, args.cache)
    note = f"{len(answered)} right answers to {len(questions)} questions of {args.file.name}"
    print(f"{note}. The first source is the gold sentence:")
    print(f"Mean of all heads: {rate([each.finds_gold(()) for each in answered])}")
    if args.action == "learn":
        learn(model, answered, note)
    elif heads := model.trusted_heads:
        print(f"Learnt heads: {rate([each.finds_gold(heads) for each in answered])}")


if __name__ == "__main__":
    main()
