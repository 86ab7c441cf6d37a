"""BiDAF, Ruminating Reader and the selector against the papers' formulas, one token at a time."""

import pytest
import torch
from torch.testing import assert_close

from mrc_core.models.bidaf import BiDAF, ReaderConfig
from mrc_core.models.parts.batch import make_batch
from mrc_core.models.parts.probe import Recorder
from mrc_core.models.ruminating import RuminatingReader
from mrc_core.models.selector import SelectorNetwork, SReader
from samples import small_vectors

PAIR = (["who", "is", "up"], ["Al", "is", "up", "now", "."])
LONGER = (["who", "is", "up", "now", "Al", "?"], ["extraordinarily", "up", "is", "Al"] * 3)
VECTORS = small_vectors()
BATCH = make_batch([PAIR], VECTORS)


def build(kind):
    torch.manual_seed(0)
    network = kind(ReaderConfig(6, hidden=3, character_size=2, character_filters=4)).eval()
    for weight in network.parameters():  # so that no term hides behind a zero
        weight.data += 0.2 * torch.randn_like(weight)
    return network


def lstm(layer, rows):
    rows = torch.stack(list(rows))
    return torch.cat([layer.forwards(rows)[0], layer.backwards(rows.flip(0))[0].flip(0)], -1)


def encodings(network):
    embedder = network.encoder.embedder
    joined = torch.cat([BATCH.vectors, embedder.characters(BATCH.characters)], -1)
    words = embedder.highway[1](embedder.highway[0](joined))
    return (
        lstm(network.encoder.contextual, words[rows[0]])
        for rows in (BATCH.passages, BATCH.questions)
    )


def attention_flow(layer, context, question):
    w = torch.cat([layer.context_weight, layer.question_weight, layer.product_weight])
    s = torch.stack(
        [torch.stack([w @ torch.cat([h, u, h * u]) for u in question]) for h in context]
    )
    c2q, q2c = s.softmax(1), s.amax(1).softmax(0)
    summary = sum(b * h for b, h in zip(q2c, context, strict=True))
    fused = [
        torch.cat([h, a @ question, h * (a @ question), h * summary])
        for h, a in zip(context, c2q, strict=True)
    ]
    return torch.stack(fused), {"similarity": s, "c2q": c2q, "q2c": q2c}


def pointers(head, fused):
    m = lstm(head.modelling[1], lstm(head.modelling[0], fused))
    w_start = torch.cat([head.from_fused.weight[0], head.start.weight[0]])
    w_end = torch.cat([head.from_fused.weight[1], head.end.weight[0]])
    return torch.cat([fused, m], 1) @ w_start, torch.cat(
        [fused, lstm(head.end_modelling, m)], 1
    ) @ w_end


def check(network, start, end, recorded):
    recorder = Recorder(recorded)
    output = network(BATCH, recorder)
    assert_close({name: value[0] for name, value in recorder.values.items()}, recorded)
    assert_close((output.start[0], output.end[0]), (start, end))
    return output


def test_bidaf():
    network = build(BiDAF)
    fused, recorded = attention_flow(network.attention, *encodings(network))
    check(network, *pointers(network.head, fused), recorded)


def ruminate(layer, summary, encoding):
    (w1z, w1f), (w2z, w2f) = layer.from_summary.weight.chunk(2), layer.from_encoding.weight.chunk(2)
    bz, bf = layer.from_encoding.bias.chunk(2)
    z = (summary @ w1z.T + encoding @ w2z.T + bz).tanh()
    f = (summary @ w1f.T + encoding @ w2f.T + bf).sigmoid()
    return f * encoding + (1 - f) * z, f.mean(1)


def test_ruminating_reader():
    network = build(RuminatingReader)
    context, question = encodings(network)
    fused, recorded = attention_flow(network.attention, context, question)
    states = lstm(network.summariser, fused)
    summary = torch.cat([states[-1, :3], states[0, 3:]])
    new_question, recorded["question_gate"] = ruminate(network.question_ruminate, summary, question)
    positioned = lstm(network.summary_positions, [summary] * len(context))
    new_context, recorded["context_gate"] = ruminate(network.context_ruminate, positioned, context)
    fused, second = attention_flow(network.second_attention, new_context, new_question)
    start, end = pointers(network.head, fused)
    output = check(network, start, end, recorded | {f"hop2.{k}": v for k, v in second.items()})
    bag = question.mean(0)
    cosines = [
        c @ bag / c.norm() / bag.norm() for c in (context[start.argmax()], context[end.argmax()])
    ]
    assert_close(output.penalty, sum(cosines))


def sentence_encoding(encoder):
    words = encoder.projection(torch.cat([BATCH.vectors, encoder.characters(BATCH.characters)], -1))
    sentence, question = words[BATCH.passages[0]], words[BATCH.questions[0]]
    alpha = torch.stack(
        [torch.stack([d @ encoder.alignment @ q for q in question]) for d in sentence]
    ).softmax(1)
    rows = [
        torch.cat([d, a, 3 * (d @ a / d.norm() / a.norm())[None]])
        for d, a in zip(sentence, alpha @ question, strict=True)
    ]
    asked = lstm(encoder.question_lstm, question)
    beta = (asked @ encoder.question_pool.weight[0]).softmax(0)
    return (
        lstm(encoder.sentence_lstm, rows),
        beta @ asked,
        {"alignment": alpha, "question_weights": beta},
    )


def test_s_reader():
    network = build(SReader)
    encoded, question, recorded = sentence_encoding(network.encoder)
    start, end = (encoded @ side for side in network.pointers(question).chunk(2))
    check(network, start, end, recorded)


def test_selector():
    network = build(SelectorNetwork)
    encoded, question, _ = sentence_encoding(network.encoder)
    w2, bias = network.bilinear.weight.view(6, 6, 6), network.bilinear.bias.view(6, 6)
    matched = (torch.einsum("ti,ikj,j->tk", encoded, w2, question) + encoded @ bias) / 6**0.5
    answerable, other = network.classifier(matched.amax(0))
    assert_close(network(BATCH)[0], answerable - other)


def test_the_selector_scores_prepared_rows_as_in_one_pass():
    network = build(SelectorNetwork)
    batch = make_batch([LONGER, PAIR, (LONGER[0], PAIR[1]), (PAIR[0], LONGER[1])], VECTORS)
    prepared = network.prepare(batch)
    assert len(prepared.matrices) == 2
    for rows in ([1], [2, 1], [3, 0, 2]):
        assert_close(network.score(batch, prepared, rows), network(batch)[rows])


@pytest.mark.parametrize("kind", [BiDAF, RuminatingReader, SReader, SelectorNetwork])
def test_alone_equals_batched(kind):
    network = build(kind)
    alone, batched = (
        network(BATCH),
        network(make_batch([LONGER, PAIR, (LONGER[0], PAIR[1])], VECTORS)),
    )
    if kind is SelectorNetwork:
        assert_close(batched[1], alone[0])
    else:
        assert_close(batched.start[1].softmax(0)[:5], alone.start[0].softmax(0))
        assert_close(batched.end[1].softmax(0)[:5], alone.end[0].softmax(0))
