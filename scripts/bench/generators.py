"""A generator's trace and sources: against plain `generate`, against Captum, and in memory."""

import statistics
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

import torch
import transformers

import mrc_core
from bench.common import Figure, long_passage, questions, time_ratio
from mrc_core.predictors.hub.generating.decoding import MAX_ANSWER_PIECES
from mrc_core.predictors.hub.generating.sources import sentences_read
from mrc_core.predictors.hub.opening import load_pretrained

T5, SMOL = "google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"
MOST_ROUNDS = 5  # an answer takes seconds
SHORT_PROMPT, TIMES_LONGER = 1_600, 4  # characters


def _processor_seconds(work: Callable[[], Any]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def _plain(name: str) -> tuple[Any, Any]:
    """The model as transformers runs it by default."""
    kind = "AutoModelForSeq2SeqLM" if name == T5 else "AutoModelForCausalLM"
    model, tokenizer, _ = load_pretrained(name, kind)
    model.set_attn_implementation("sdpa")
    return model, tokenizer


def _against_generate(name: str, plain: Any, tokenizer: Any, rounds: int) -> Iterator[Figure]:
    generator = mrc_core.load(f"hf:{name}")

    def generate(question: str, passage: str) -> str:
        message = generator.prompt.format(question=question, passage=passage)
        if tokenizer.chat_template:
            chat = [{"role": "user", "content": message}]
            inputs = tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, return_tensors="pt"
            )
        else:
            inputs = tokenizer(message, return_tensors="pt")
        [ids] = plain.generate(**inputs, do_sample=False, max_new_tokens=MAX_ANSWER_PIECES)
        if not plain.config.is_encoder_decoder:
            ids = ids[inputs["input_ids"].shape[1] :]
        return str(tokenizer.decode(ids, skip_special_tokens=True)).strip()

    times = []
    same = []
    items = list({item.context: item for item in questions()}.values())
    for item in items[: rounds + 1]:
        began = time.process_time()
        ours = generator.trace(item.question, item.context).prediction.text
        between = time.process_time()
        same.append(generate(item.question, item.context) == ours)
        times.append((between - began, time.process_time() - between))
    ours_total, theirs_total = map(sum, zip(*times[1:], strict=True))  # the first warms up
    yield time_ratio(f"{name}: trace against generate", ours_total, theirs_total, most=1.3)
    yield Figure(f"{name}: share of texts equal to generate's", statistics.mean(same), least=1)


def _against_captum(plain: Any, tokenizer: Any) -> Figure:
    """Captum is given the answer, and its fastest mode: one pass for each sentence."""
    from captum.attr import FeatureAblation, LLMAttribution, TextTemplateInput

    generator = mrc_core.load(f"hf:{SMOL}")
    items = list({item.context: item for item in questions()}.values())[:5]
    passages = [item.context for item in items]
    traces = []
    ours = _processor_seconds(lambda: traces.append(generator.trace(items[2].question, passages)))
    prediction = traces[0].prediction
    before, after = prediction.full_prompt.split("\n\n".join(passages))
    sentences = [text[slice(*place)] for text in passages for place in sentences_read(text, ())]
    prompt = TextTemplateInput(
        lambda *kept: before + " ".join(filter(None, kept)) + after, values=sentences
    )
    ablation = LLMAttribution(FeatureAblation(plain), tokenizer)
    answer = torch.tensor(prediction.pieces)
    theirs = _processor_seconds(lambda: ablation.attribute(prompt, answer, forward_in_tokens=False))
    name = f"{SMOL}: Captum's LLMAttribution against the trace, on {len(sentences)} sentences"
    return time_ratio(name, theirs, ours, least=4)


def _peak_megabytes(work: Callable[[], Any]) -> float:
    """Of the tensors that it holds at one time."""
    with torch.profiler.profile(profile_memory=True) as profile:
        work()
    events = sorted(profile.events(), key=lambda event: event.time_range.start)
    return float(max(accumulate(event.self_cpu_memory_usage for event in events))) / 1e6


def _memory(name: str) -> Figure:
    """The prompt's square would give 16."""
    generator = mrc_core.load(f"hf:{name}")

    def peak(characters: int) -> float:
        passage = long_passage(characters)
        return _peak_megabytes(lambda: generator.trace(questions()[0].question, passage))

    short, long = peak(SHORT_PROMPT), peak(SHORT_PROMPT * TIMES_LONGER)
    title = f"{name}: a trace's peak memory on {TIMES_LONGER} times the passage"
    return Figure(
        title, long / short, f"[{long:,.0f} MB, {short:,.0f} MB]", most=1.25 * TIMES_LONGER
    )


def measure(settings: Namespace) -> Iterator[Figure]:
    transformers.logging.set_verbosity_error()
    for name in (T5, SMOL):
        plain, tokenizer = _plain(name)
        yield from _against_generate(name, plain, tokenizer, min(settings.rounds, MOST_ROUNDS))
        yield _memory(name)
    yield _against_captum(plain, tokenizer)  # it takes decoder-only models alone
