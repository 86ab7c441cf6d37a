import pytest
import torch
import transformers
from torch.testing import assert_close

from mrc_core.keywords.dictionary import Dictionary
from mrc_core.models.keyword_bert import keyword_mask
from mrc_core.models.parts.probe import Recorder
from mrc_core.predictors.hub.backbone import from_bert
from mrc_core.predictors.hub.pairs import PairEncoder, make_pair_batch
from samples import save_tiny_bert

TEXTS = ("The crate holds tea", "rope, the crate")


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = save_tiny_bert(tmp_path_factory.mktemp("bert"), head=False)
    bert = transformers.BertModel.from_pretrained(folder, attn_implementation="eager").eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    index = tokenizer.get_vocab()
    return (
        bert,
        tokenizer,
        from_bert(bert).eval(),
        PairEncoder(sorted(index, key=index.get), True, 512),
    )


def encode(encoder, texts, keywords):
    return encoder.encode(texts, [Dictionary.of_words(keywords).find(text) for text in texts])


def test_the_mask_by_hand():
    #                        CLS a  a  SEP b  b  SEP
    a, b, k = torch.tensor(
        [[[0, 1, 1, 0, 0, 0, 0]], [[0, 0, 0, 0, 1, 1, 0]], [[0, 0, 1, 0, 1, 0, 0]]]
    ).bool()
    assert keyword_mask(a, b, k)[0].nonzero().tolist() == [[1, 4], [2, 4], [4, 2], [5, 2]]


def test_the_network_against_transformers_bert(parts):
    bert, tokenizer, network, encoder = parts
    batch = make_pair_batch([encode(encoder, TEXTS, ["tea", "rope", "crate"])])
    inputs = tokenizer(*TEXTS, return_tensors="pt")
    assert_close((batch.ids, batch.segments), (inputs["input_ids"], inputs["token_type_ids"]))
    reference = bert(**inputs, output_hidden_states=True, output_attentions=True)
    blocked = ~keyword_mask(batch.in_a, batch.in_b, batch.in_keyword)[:, None]
    # The keyword layer starts as a copy of the last layer, so BERT's own can stand in for it.
    focused = bert.encoder.layer[-1](reference.hidden_states[-2], attention_mask=blocked * -1e9)[0]
    a, b = focused[batch.in_a[0]].mean(0), focused[batch.in_b[0]].mean(0)
    joined = torch.cat([reference.pooler_output[0], a, b, a - b, b - a])
    recorder = Recorder(["last_attention"])
    assert_close(
        network(batch, recorder)[0],
        network.classifier(network.dense(joined).tanh()),
        atol=1e-4,
        rtol=0,
    )
    assert_close(recorder.values["last_attention"], reference.attentions[-1], atol=1e-4, rtol=0)


@pytest.mark.parametrize("keywords", [[], ["tea"], ["crate"]])
def test_alone_equals_batched(parts, keywords):
    *_, network, encoder = parts
    pair, longer = (
        encode(encoder, TEXTS, keywords),
        encode(encoder, ("rope " * 9, "abc " * 7), ["rope"]),
    )
    assert_close(
        network(make_pair_batch([longer, pair]))[1],
        network(make_pair_batch([pair]))[0],
        atol=1e-4,
        rtol=0,
    )


WITH_WORDS = ["[UNK]", "[CLS]", "[SEP]", *"马铃薯条热", "马铃", "马铃薯", "薯条", "tea"]


@pytest.mark.parametrize(
    ("text", "keywords", "pieces"),
    [
        ("热马铃薯tea", [], ["热", "马铃薯", "tea"]),
        ("熱馬鈴薯", [], ["热", "马铃薯"]),
        ("马铃 薯条", [], ["马铃", "薯条"]),
        ("马铃薯条", ["薯条"], ["马铃", "薯条"]),
        ("马铃薯", ["马"], ["马", "铃", "薯"]),
    ],
)
def test_chinese_is_read_in_the_longest_words_that_no_keyword_cuts(text, keywords, pieces):
    pair = encode(PairEncoder(WITH_WORDS, True, 512), (text, "tea"), keywords)
    assert [WITH_WORDS[row] for row in pair.ids[1:-3]] == pieces
    shown = [word.text for word in pair.alignment.words if word.part == "a"]
    assert "".join(shown) == text.replace(" ", "")
    in_keyword = make_pair_batch([pair]).in_keyword[0].float() @ pair.alignment.shares
    marked = [w.text for w, share in zip(pair.alignment.words, in_keyword, strict=True) if share]
    assert "".join(marked) == "".join(keywords)
