"""Scoring whole files, and the Errors page on a large one."""

import json
import statistics
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

import mrc_core
from bench.common import (
    DISTILBERT,
    LARGE_FILE_WAIT,
    Figure,
    app,
    browsing,
    chromium,
    in_a_process,
    seconds,
    squad,
    time_ratio,
)
from bench.models import plain_distilbert
from mrc_core.analysis.evaluate import score_reader
from mrc_core.data.examples import Question, seeded_sample
from mrc_core.data.questions import load_questions
from mrc_core.predictors.batching import chunks

PARTS = 8  # both ways take turns, so that a slow spell of the machine falls on both
SELECTED_ROWS = 4_000
HUB_ROWS, PLAIN_BATCH = 320, 16
_DRAWN = """row => [...document.querySelectorAll(".st-key-controls-row strong")]
    .some(label => label.textContent !== row)"""
_COUNTED = "count => document.querySelector('.st-key-controls-pages p')?.textContent !== count"


def _in_turns(
    name: str, items: Sequence[Question], loop: Callable[[Sequence[Question]], list[str]]
) -> tuple[float, float, float]:
    """Seconds for the loop and for `score_reader`, and the share of answers that differ."""
    reader, size = mrc_core.load(name), -(-len(items) // PARTS)
    theirs: list[str] = []
    ours: list[str] = []
    times = [0.0, 0.0]

    def turn(part: Sequence[Question]) -> None:
        times[0] += seconds(lambda: theirs.extend(loop(part)))
        times[1] += seconds(
            lambda: ours.extend(r["prediction"] for r in score_reader(reader, part).rows)
        )

    for first in range(0, len(items), size):
        turn(items[first : first + size])
    return times[0], times[1], statistics.mean(a != b for a, b in zip(theirs, ours, strict=True))


def _dyn_against_full(dev: Sequence[Question]) -> Figure:
    items = seeded_sample(dev, SELECTED_ROWS)
    readers = [mrc_core.load("bidaf", select=select) for select in (None, "dyn")]
    times = [0.0, 0.0]
    for part in chunks(items, SELECTED_ROWS // PARTS):
        for place, reader in enumerate(readers):
            times[place] += seconds(partial(score_reader, reader, part))
    return time_ratio("scoring paragraphs with bidaf, against bidaf behind dyn", *times, least=1)


def _plain_loop() -> Callable[[Sequence[Question]], list[str]]:
    """What one would write with transformers alone: batches in file order, and the best span."""
    model, tokenizer = plain_distilbert()

    @torch.inference_mode()
    def answers(items: Sequence[Question]) -> list[str]:
        predictions = []
        for first in range(0, len(items), PLAIN_BATCH):
            batch = items[first : first + PLAIN_BATCH]
            texts = ([item.question for item in batch], [item.context for item in batch])
            inputs = tokenizer(
                *texts, padding=True, truncation="only_second", max_length=384, return_tensors="pt"
            )
            output = model(**inputs)
            for i, item in enumerate(batch):
                places = [j for j, side in enumerate(inputs.sequence_ids(i)) if side == 1]
                scores = output.start_logits[i, places, None] + output.end_logits[i, places]
                allowed = torch.ones_like(scores).triu().tril(29).bool()
                start, end = divmod(int(scores.where(allowed, -torch.inf).argmax()), len(places))
                words = (inputs.token_to_word(i, places[j]) for j in (start, end))
                one, other = (inputs.word_to_chars(i, word, 1) for word in words)
                predictions.append(item.context[one.start : other.end])
        return predictions

    return answers


def _write(path: Path, items: Sequence[Question]) -> Path:
    rows = (
        {
            "id": q.id,
            "context": q.context,
            "question": q.question,
            "answer": [g.text for g in q.golds or ()],
        }
        for q in items
    )
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def _growth(dev: Sequence[Question], folder: Path) -> Iterator[Figure]:
    """Whole paragraphs are sampled, so that both files have as many questions for each."""
    passages = list(dict.fromkeys(item.context for item in dev))
    tenth = set(seeded_sample(passages, len(passages) // 9))
    samples = ([item for item in dev if item.context in tenth][:1_000], dev[:10_000])
    setup = (
        "import mrc_core, mrc_core.analysis.evaluate, mrc_core.serving\n"
        "mrc_core.serving.bound_library_caches()\n"  # as the command and the app do
        "mrc_core.load('bidaf').predict('a', 'b')"
    )
    small, large = (
        in_a_process(
            setup, f"mrc_core.analyse({str(_write(folder / 'rows.jsonl', sample))!r}, 'bidaf')"
        )
        for sample in samples
    )
    yield time_ratio("10,000 against 1,000 rows, time", large[0], small[0], most=11)
    yield Figure(
        "the same, peak memory",
        large[1] / small[1],
        f"[{large[1]:.0f} MB, {small[1]:.0f} MB]",
        most=1.5,
    )


def _stepping(page: Any, rounds: int) -> float:
    def step() -> None:
        row = page.locator(".st-key-controls-row strong").inner_text()
        page.get_by_role("button", name="Next failure").dispatch_event("click")
        page.wait_for_function(_DRAWN, arg=row)

    times = []
    for _ in range(rounds):
        times.append(seconds(step))
        browsing.settle(page)
    return statistics.median(times)


def _searching(page: Any) -> float:
    count, box = (
        page.locator(".st-key-controls-pages p").first,
        page.get_by_role("textbox", name="Search"),
    )
    everything, times = count.inner_text(), []

    def search() -> None:
        box.press("Enter")
        page.wait_for_function(_COUNTED, arg=everything)

    for word in ("Virgin", "statue", "1858", "theology", "journal"):
        box.fill(word)
        times.append(seconds(search))
        browsing.enter(page, "Search", "")
    return statistics.median(times)


def _table(folder: Path, rounds: int) -> Iterator[Figure]:
    """Every third prediction is the passage's opening, which gives failures to step through."""
    path = squad("squad-train-v1.1.json.gz")
    train = load_questions(path, trim=True).examples
    answers = {
        q.id: q.golds[0].text if i % 3 and q.golds else q.context[:30] for i, q in enumerate(train)
    }
    (folder / "predictions.json").write_text(json.dumps(answers))
    times = []
    with chromium() as new_tab, app() as url:
        page = new_tab()
        browsing.visit(page, f"{url}/errors")
        for file, count in ((_write(folder / "few.jsonl", train[:100]), 100), (path, len(train))):
            browsing.add_file(page, file, timeout=LARGE_FILE_WAIT)
            browsing.expect(
                page.locator(".mrc-scores", has_text=f"of {count:,} rows")
            ).to_be_visible(timeout=LARGE_FILE_WAIT)
            if count > 100:
                page.get_by_role("button", name="Cancel").click()
            browsing.add_file(
                page, folder / "predictions.json", predictions=True, timeout=LARGE_FILE_WAIT
            )
            whole = page.locator(".mrc-scores", has_text=f"{count:,} of {count:,} rows")
            browsing.expect(whole).to_be_visible(timeout=LARGE_FILE_WAIT)
            browsing.settle(page)
            times.append((_stepping(page, min(rounds, 15)), _searching(page)))
    (step, search), (big_step, big_search) = times
    yield time_ratio(f"next failure among {len(train):,} rows, against 100", big_step, step, most=3)
    yield time_ratio("searching them, against 100", big_search, search, most=3)


def measure(settings: Namespace) -> Iterator[Figure]:
    torch.set_num_threads(2)
    dev, reader = load_questions(squad("squad-dev-v1.1.json.gz")).examples, mrc_core.load("bidaf")

    def best_guesses(part: Sequence[Question]) -> list[str]:
        """Scoring does not abstain on a file whose questions all have an answer."""
        return [reader.predict(q.question, q.context).answers[0].text for q in part]

    loop, ours, differing = _in_turns("bidaf", dev, best_guesses)
    yield time_ratio("a loop over predict against scoring, bidaf on SQuAD dev", loop, ours, least=2)
    yield Figure("share of answers that differ", differing, most=0)
    yield _dyn_against_full(dev)

    sample, hub = seeded_sample(dev, HUB_ROWS), mrc_core.load(f"hf:{DISTILBERT}")
    loop, ours, differing = _in_turns(hub.name, sample, _plain_loop())
    yield time_ratio(
        f"plain transformers against scoring, DistilBERT on {HUB_ROWS}", loop, ours, least=1
    )
    # Ours adds up a word's pieces and reads past 384 tokens; the plain loop does neither.
    yield Figure("share of answers that differ from that loop's", differing)
    few = sample[: HUB_ROWS // 4]
    differing = _in_turns(
        hub.name, few, lambda part: [hub.predict(q.question, q.context).text for q in part]
    )[2]
    yield Figure(f"share of {len(few)} that differ from predict's", differing, most=0)
    with tempfile.TemporaryDirectory() as folder:
        yield from _growth(dev, Path(folder))
        yield from _table(Path(folder), settings.rounds)
