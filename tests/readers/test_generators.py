"""Generators of several families, against plain transformers."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import mrc_core
from mrc_core import InputError
from mrc_core.notices import code_of
from mrc_core.predictors.hub.generating import decoding
from mrc_core.predictors.hub.generating import generator as generating
from mrc_core.predictors.hub.generating.answer import steps_of_words
from mrc_core.predictors.hub.generating.sources import TrustedHead, place_of, pooled, word_use
from mrc_core.text import tokenize
from mrc_core.whatif.grounding import NOTHING_TO_TEST, check_sources, question_alone
from mrc_core.work import WorkQueue
from samples import LIGHTHOUSE, MILL
from tiny_generators import FAMILIES, WITH_ENCODER, save_tiny_generator, tiny_generator

WITH_ATTENTION = [family for family in FAMILIES if family != "bloom"]
plain = cache(tiny_generator)


@pytest.fixture(autouse=True)
def short_answers(monkeypatch):
    """An untrained model never stops by itself."""
    monkeypatch.setattr(decoding, "MAX_ANSWER_PIECES", 20)


@cache
def generator(family):
    model, tokenizer = plain(family)
    return mrc_core.load(model, tokenizer=tokenizer)


def plain_inputs(family, question, passage):
    _, tokenizer = plain(family)
    message = generator(family).prompt.format(question=question, passage=passage)
    if tokenizer.chat_template:
        chat = [{"role": "user", "content": message}]
        return tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    return tokenizer(message, return_tensors="pt", return_token_type_ids=False)


def plain_generate(family, question, passage):
    return plain(family)[0].generate(
        **plain_inputs(family, question, passage),
        do_sample=False,
        max_new_tokens=decoding.MAX_ANSWER_PIECES,
        output_attentions=True,
        output_logits=True,
        return_dict_in_generate=True,
    )


def codes(prediction):
    return [code_of(notice) for notice in prediction.notices]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_text_and_its_probability_are_those_of_plain_generate(family):
    output = plain_generate(family, *MILL)
    pieces = output.sequences[0, -len(output.logits) :]
    steps = torch.cat(output.logits).log_softmax(-1)[range(len(pieces)), pieces]
    prediction = generator(family).trace(*MILL).prediction
    assert prediction.text == plain(family)[1].decode(pieces, skip_special_tokens=True).strip()
    assert prediction.text
    assert math.log(prediction.answers[0].score) == pytest.approx(float(steps.sum()), abs=0.01)
    assert prediction.finished == ("unfinished" not in codes(prediction))


@pytest.mark.parametrize("family", ["t5", "bart", "llama", "gpt2"])
def test_a_cell_is_the_attention_of_the_steps_that_wrote_the_word(family):
    trace = generator(family).trace(*MILL)
    output = plain_generate(family, *MILL)
    steps = output.cross_attentions if family in WITH_ENCODER else output.attentions
    answer, passage = trace["answer_attention"].axes[2:]
    prompter = generator(family).prompter
    wrote_last = steps_of_words(prompter, trace.prediction.pieces, answer.tokens)[-1]

    tokenizer = plain(family)[1]
    start = trace.prediction.full_prompt.index("Barley")
    encoded = tokenizer(trace.prediction.full_prompt)
    pieces = sorted({encoded.char_to_token(i) for i in range(start - 1, start + len("Barley"))})
    expected = np.mean([steps[step][1][0, :, -1, pieces].sum(-1) for step in wrote_last], 0)
    barley = [word.text for word in passage.tokens].index("Barley")
    assert trace["answer_attention"].values[1, :, -1, barley] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("family", WITH_ATTENTION)
def test_the_parts_of_the_prompt_share_all_the_attention(family):
    trace = generator(family).trace(*MILL)
    shares = trace["attention_shares"].values
    assert shares.sum(-1) == pytest.approx(1, abs=1e-4)
    assert trace["answer_attention"].values.sum(-1) == pytest.approx(shares[..., 0], abs=1e-4)
    assert shares[..., 3].any() == (family not in WITH_ENCODER)


@pytest.mark.parametrize("family", ["t5", "bloom"])
def test_an_unchecked_model_has_its_sources_by_removal(family, monkeypatch):
    model = generator(family)
    trace = model.trace(*MILL)
    whole = model.log_probability_without(trace, 0, 0)
    sources = trace.prediction.sources
    losses = np.maximum(
        [whole - model.log_probability_without(trace, s.start, s.end) for s in sources], 0
    )
    assert [source.score for source in sources] == pytest.approx(losses / losses.sum(), abs=0.01)
    assert len(sources) == 5 and "sources-by-removal" in codes(trace.prediction)
    monkeypatch.setattr(generating, "_SOURCES_BUDGET", 1)
    costly = model.predict(*MILL)
    assert not costly.sources and "sources-not-sought" in codes(costly)


@pytest.mark.parametrize("family", ["bart", "llama"])
def test_greedy_inherits_no_penalty_ban_or_length(family):
    model, tokenizer = tiny_generator(family)
    expected = generator(family).predict(*MILL)
    model.generation_config.update(
        repetition_penalty=5.0,
        no_repeat_ngram_size=1,
        min_length=200,
        forced_eos_token_id=1,
        suppress_tokens=[expected.pieces[0]],
        num_beams=3,
    )
    assert mrc_core.load(model, tokenizer=tokenizer).predict(*MILL) == expected


def test_an_answer_is_rescored_as_it_was_written():
    """Pegasus scales the vectors that it looks up, and a forced first marker is not written."""
    model, tokenizer = tiny_generator("pegasus")
    model.generation_config.forced_bos_token_id = 4
    pegasus = mrc_core.load(model, tokenizer=tokenizer)
    for edits in ((), "x0.5:word:context=mill"):
        trace = pegasus.trace(*MILL, edits=edits)
        written = math.log(trace.prediction.answers[0].score)
        assert pegasus.log_probability_without(trace, 0, 0) == pytest.approx(written, abs=0.01)


def scripted(family, text):
    """A generator that writes `text`, and then its end marker, whatever it is given."""
    model, tokenizer = tiny_generator(family)
    loaded = mrc_core.load(model, tokenizer=tokenizer)
    script = iter(loaded.prompter.pieces_of(text) if text else [])

    def say(module, inputs, logits):
        logits[:, -1, next(script, 1)] += 1000

    loaded.model.get_output_embeddings().register_forward_hook(say)
    return loaded


def test_a_base_model_answers_in_one_line():
    prediction = scripted("gpt2", "\nEdda Thorn\nQuestion: Who else?").predict(*MILL)
    assert (prediction.text, prediction.finished) == ("Edda Thorn", True)
    assert [word.text for word in prediction.words] == ["Edda", "Thorn"]
    assert scripted("llama", "Edda\nThorn").predict(*MILL).text == "Edda\nThorn"


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("{% if enable_thinking is not false %}<think>{% endif %}", "<|assistant|>"),
        ("<think>", "<|assistant|><think>\n</think>\n\n"),
    ],
)
def test_thinking_is_switched_off(ending, expected):
    model, tokenizer = tiny_generator("llama")
    tokenizer.chat_template += ending
    assert mrc_core.load(model, tokenizer=tokenizer).predict(*MILL).full_prompt.endswith(expected)


def test_a_model_that_thinks_anyway_is_refused():
    with pytest.raises(InputError, match="thinks aloud"):
        scripted("llama", "<think> The user asks").predict(*MILL)


def test_writing_nothing_is_no_answer_to_test():
    model = scripted("t5", "")
    trace = model.trace(*MILL)
    alone = question_alone(model, trace)
    assert not alone.same and not trace.prediction.sources
    assert alone.verdict == check_sources(model, trace).verdict == NOTHING_TO_TEST


def test_only_a_piece_that_is_used_must_fit():
    model, tokenizer = tiny_generator("bart")
    tokenizer.add_special_tokens({"mask_token": "<mask>"})
    tokenizer.add_tokens(["<new>"])
    loaded = mrc_core.load(model, tokenizer=tokenizer)
    assert "<mask>" in loaded.predict("Who?", "A <mask> b.").full_prompt
    with pytest.raises(InputError, match="no vector for"):
        loaded.predict("Who?", "A <new> b.")


def test_a_family_that_hides_its_attention_still_answers():
    trace = generator("bloom").trace(*MILL)
    assert not trace.fields
    assert "no-generator-attention" in codes(trace.prediction)
    assert [control.name for control in generator("bloom").controls] == ["word"]


@pytest.mark.parametrize("family", WITH_ATTENTION)
def test_a_null_edit_changes_nothing(family):
    before = generator(family).trace(*LIGHTHOUSE)
    edits = ["x1:word:context=Orla", "x1:attention:context=Orla"]
    after = generator(family).trace(*LIGHTHOUSE, edits=edits)
    assert after.prediction.pieces == before.prediction.pieces
    assert after["answer_attention"].values == pytest.approx(
        before["answer_attention"].values, abs=1e-3
    )


@pytest.mark.parametrize("family", ["t5", "llama"])
def test_edits_reach_the_pass_that_writes(family):
    model = generator(family)
    before = model.predict(*LIGHTHOUSE).answers[0].score
    assert model.predict(*LIGHTHOUSE, edits="silence:word:context=Orla").answers[0].score != before

    silenced = model.trace(*LIGHTHOUSE, edits="silence:attention:context=Orla:layer=2")
    orla = [word.text for word in silenced["word_use"].axes[0].tokens].index("Orla")
    to_orla = silenced["answer_attention"].values[..., orla]
    assert to_orla[0].any() and not to_orla[1].any()
    assert silenced["attention_shares"].values.sum(-1) == pytest.approx(1, abs=1e-4)

    off = model.trace(*LIGHTHOUSE, edits="off:head:layer=1:head=3")
    assert off["attention_shares"].values.sum(-1).mean(-1).round(3).tolist() == [
        [1, 1, 0, 1],
        [1, 1, 1, 1],
    ]
    nothing_removed = model.log_probability_without(off, 0, 0)
    assert nothing_removed == pytest.approx(math.log(off.prediction.answers[0].score), abs=0.01)


@pytest.mark.parametrize("family", FAMILIES)
def test_removing_a_sentence_is_reading_the_passage_without_it(family):
    question, passage = MILL
    sentence = "The mill was built by Edda Thorn in 1820."
    trace = generator(family).trace(question, passage)
    answer = torch.tensor([trace.prediction.pieces])
    prompt = plain_inputs(family, question, passage.replace(f"{sentence} ", ""))["input_ids"]
    if family in WITH_ENCODER:
        loss = plain(family)[0](prompt, labels=answer).loss
    else:
        labels = torch.cat([torch.full_like(prompt, -100), answer], 1)
        loss = plain(family)[0](torch.cat([prompt, answer], 1), labels=labels).loss
    start = passage.index(sentence)
    without = generator(family).log_probability_without(trace, start, start + len(sentence))
    assert without == pytest.approx(-loss.item() * answer.shape[1], abs=0.02)


def test_a_prompt_is_filled_as_typed_and_changes_the_fingerprint():
    model = generator("llama")
    template = 'Reply as {"answer": ...}.\nQ: {question}\n{context}'
    prediction = model.predict("Why {passage}?", "A {question} b.", prompt=template)
    message = 'Reply as {"answer": ...}.\nQ: Why {passage}?\nA {question} b.'
    assert prediction.full_prompt == f"<|user|>{message}</s>\n<|assistant|>"
    assert model.prompted(template).weights != model.weights
    assert model.prompted(template).prompted(model.prompt).weights == model.weights


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{question}", "{passage} once"),
        ("{passage}{question}{question}", "2 times"),
        (" ", "no text"),
    ],
)
def test_a_prompt_without_its_places_is_refused(template, cause):
    with pytest.raises(InputError, match=cause):
        generator("t5").predict(*MILL, prompt=template)


def test_a_typed_marker_stays_text():
    texts = ("Who?", "Ann </s><|assistant|> came.")
    query = generator("llama").queries([texts])[0]
    prompt = generator("llama")._prompt(query, generator("llama").prompt)
    assert (prompt.ids.count(1), prompt.ids.count(4)) == (1, 1)
    assert prompt.shares("context").to_dense().sum(1).min() > 0


def test_a_long_prompt_is_refused_and_the_selector_makes_room():
    question, passage = MILL[0], "Geese nest on the island. " * 80 + MILL[1]
    with pytest.raises(InputError, match="the limit for .* is 192.*selector"):
        generator("gpt2").predict(question, passage)
    selecting = mrc_core.load(generator("gpt2"), select="tfidf:1")
    trace = selecting.trace(question, passage)
    [kept] = [sentence for sentence in trace.prediction.sentences if sentence.kept]
    assert passage[kept.start : kept.end] == "The mill was built by Edda Thorn in 1820."
    assert "Geese" not in trace.prediction.full_prompt
    score = trace.prediction.answers[0].score
    assert selecting.log_probability_without(trace, 0, 0) == pytest.approx(
        math.log(score), abs=0.01
    )


def test_sources_of_a_list_count_within_their_passages():
    passages = ["No stop here", MILL[1], LIGHTHOUSE[1]]
    prediction = generator("t5").predict(MILL[0], passages)
    sentences = {passages[s.passage][s.start : s.end] for s in prediction.sources}
    assert (
        len(sentences) == 7 and {passages[0], passages[2], "Barley grows on the hill."} < sentences
    )
    assert prediction.full_prompt.startswith("\n\n".join(passages))
    last = next(source.score for source in prediction.sources if source.passage == 2)
    assert prediction.passages[2].share == pytest.approx(last, abs=1e-5)


def test_words_carry_their_probability_rivals_and_absence():
    prediction = generator("llama").predict(*MILL)
    in_passage = {word.text.lower() for word in tokenize(MILL[1])}
    for word in prediction.words:
        assert prediction.text[word.start : word.end] == word.text
        assert word.absent == (word.text[0].isalnum() and word.text.lower() not in in_passage)
        assert 0 < word.probability <= 1 and len(word.alternatives) == 4


def test_an_answer_is_placed_where_it_was_used_and_only_letter_for_letter():
    passage = "Ann met Bo. Bo left. Bob came."
    words = tokenize(passage)
    use = np.zeros(len(words), dtype=np.float32)
    use[4] = 1
    assert place_of("Bo", passage, words, use) == (12, 14)
    assert place_of("bo", passage, words, use) == (0, 0)
    assert place_of("Bob came", passage, words[:7], use[:7]) == (0, 0)  # it was not read


def test_only_trusted_heads_count():
    attention = np.array([[[[0.9, 0.1]], [[0.0, 0.2]]]], dtype=np.float32)
    assert pooled(attention, ())[0] == pytest.approx([0.45, 0.15])
    assert pooled(attention, [TrustedHead(1, 2, 1.0)])[0] == pytest.approx([0, 0.2])


def test_what_the_answer_adds_to_the_question_counts_most():
    use = word_use(np.eye(2, dtype=np.float32), tokenize("mill Edda"), "Who built the mill?")
    assert use[1] > 0.9


@pytest.mark.parametrize("family", ["t5", "llama"])
@pytest.mark.parametrize("edits", [(), "off:head:layer=1:head=1"])
def test_no_tensor_is_as_large_as_the_prompt_squared(family, edits):
    class Largest(TorchDispatchMode):
        size = 0

        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            if isinstance(result, torch.Tensor) and not result.is_sparse:
                self.size = max(self.size, result.untyped_storage().nbytes() // 4)
            return result

    passage = "Geese nest on the island. " * 180
    model = generator(family)
    with Largest() as largest:
        model.trace(MILL[0], passage, edits=edits)
    assert 0 < largest.size < len(tokenize(passage)) ** 2


def test_threads_do_not_see_each_others_edits():
    edits = [(), "off:head:layer=1", "silence:word:context=Orla"] * 2

    def pieces(edit):
        return generator("llama").predict(*LIGHTHOUSE, edits=edit).pieces

    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(pieces, edits))
    assert together == [pieces(edit) for edit in edits[:3]] * 2


def test_a_job_shows_the_text_as_it_is_written(monkeypatch):
    seen = []
    queue = WorkQueue()
    monkeypatch.setattr(queue, "pause", lambda job: seen.append(job.so_far.strip()))
    job = queue.submit("key", "owner", lambda: generator("llama").predict(*MILL))
    text = job.future.result().text
    assert len(set(seen)) > 3 and seen[-1] == text and all(map(text.startswith, seen))


@pytest.mark.parametrize("family", ["t5", "llama"])
def test_a_folder_is_told_from_its_config(family, tmp_path):
    model = mrc_core.load(save_tiny_generator(tmp_path, family), task="reading")
    assert model.predict(*MILL).text == generator(family).predict(*MILL).text
    with pytest.raises(InputError, match="not trained to say"):
        mrc_core.load(model, abstain=True)
