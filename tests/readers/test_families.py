"""Each family of transformers, as a tiny untrained model built from its config."""

import string

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from mrc_core import load
from mrc_core.whatif.importance import importance

QUESTION = "who built the mill"
PASSAGE = "geese nest here and edda built the mill in spring"
MARKERS = ["<s>", "<pad>", "</s>", "<unk>", "[QUESTION]"]
WORDS = list(dict.fromkeys([*f"{QUESTION} {PASSAGE}".split(), *string.ascii_lowercase]))
BERT_PAIR = "<s> $A </s> $B:1 </s>:1"
ROBERTA_PAIR = "<s> $A </s> </s> $B </s>"
ENCODER = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "initializer_range": 0.5,
}
SEQ2SEQ = {
    "d_model": 16,
    "encoder_layers": 2,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 32,
    "decoder_ffn_dim": 32,
    "init_std": 0.5,
}
T5 = {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2}
# The config, the pair's template, and whether attention is drawn.
FAMILIES = {
    "bert": (ENCODER, BERT_PAIR, True),
    "roberta": (ENCODER, ROBERTA_PAIR, True),
    "xlm-roberta": (ENCODER, ROBERTA_PAIR, True),
    "albert": (ENCODER | {"embedding_size": 8}, BERT_PAIR, True),
    "electra": (ENCODER | {"embedding_size": 8}, BERT_PAIR, True),
    "distilbert": (ENCODER | {"hidden_dim": 32}, BERT_PAIR, True),
    "deberta-v2": (ENCODER, BERT_PAIR, True),
    "mpnet": (ENCODER, ROBERTA_PAIR, True),
    "modernbert": (ENCODER | {"cls_token_id": 0, "sep_token_id": 2}, BERT_PAIR, True),
    "convbert": (ENCODER | {"embedding_size": 16}, BERT_PAIR, True),
    "splinter": (ENCODER | {"question_token_id": 4}, "<s> $A [QUESTION] </s> $B </s>", True),
    "big_bird": (ENCODER | {"sep_token_id": 2}, BERT_PAIR, True),
    "longformer": (ENCODER | {"attention_window": 8, "sep_token_id": 2}, ROBERTA_PAIR, False),
    "bart": (SEQ2SEQ, ROBERTA_PAIR, True),
    "led": (SEQ2SEQ | {"attention_window": 8}, ROBERTA_PAIR, False),
    "t5": (T5 | {"decoder_start_token_id": 1}, "$A </s> $B </s>", True),
    "xlnet": ({"d_model": 16, "n_layer": 2, "n_head": 2, "d_inner": 32}, BERT_PAIR, True),
    "gpt2": ({"n_embd": 16, "n_layer": 2, "n_head": 2}, "$A $B", True),
}


def word_tokenizer(pair):
    """One piece for each word, so that a word's probability is its piece's."""
    vocabulary = {piece: i for i, piece in enumerate(MARKERS + WORDS)}
    backend = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    backend.post_processor = processors.TemplateProcessing(
        single="$A", pair=pair, special_tokens=[(marker, i) for i, marker in enumerate(MARKERS)]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, cls_token="<s>", pad_token="<pad>", unk_token="<unk>"
    )


def tiny_model(family, **changes):
    settings, pair, _ = FAMILIES[family]
    tokenizer = word_tokenizer(pair)
    ids = {"vocab_size": len(tokenizer), "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    config = transformers.AutoConfig.for_model(family, **ids, **settings | changes)
    torch.manual_seed(0)
    return transformers.AutoModelForQuestionAnswering.from_config(config).eval(), tokenizer


def plain_start(model, tokenizer):
    inputs = tokenizer(QUESTION, PASSAGE, return_tensors="pt")
    in_passage = [side == 1 for side in inputs.sequence_ids(0)]
    with torch.no_grad():
        return model(**inputs).start_logits[0, in_passage].softmax(0).numpy()


def assert_same_answers(first, second):
    assert [span.text for span in first.answers] == [span.text for span in second.answers]
    scores = [span.score for span in first.answers]
    assert scores == pytest.approx([span.score for span in second.answers], rel=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_trace_predict_and_plain_transformers_agree(family, tmp_path):
    model, tokenizer = tiny_model(family)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    reader = load(f"hf:{tmp_path}")
    trace = reader.trace(QUESTION, PASSAGE)
    prediction = reader.predict(QUESTION, PASSAGE)
    np.testing.assert_allclose(trace["start"].values, plain_start(model, tokenizer), atol=1e-4)
    assert_same_answers(trace.prediction, prediction)
    assert ("attention" in trace) == FAMILIES[family][2]

    batched, _ = reader.predict_many([(QUESTION, PASSAGE), ("who", f"{PASSAGE} {PASSAGE}")])
    assert_same_answers(batched, prediction)

    null_edits = ["x1:word:context=edda"]
    if reader.family.layers:
        null_edits.append("x1:attention:context=edda")
    assert_same_answers(reader.predict(QUESTION, PASSAGE, edits=null_edits), prediction)


@pytest.mark.parametrize("family", ["bert", "splinter", "longformer", "bart", "led", "t5", "xlnet"])
def test_a_silenced_word_is_a_zero_vector_everywhere(family):
    model, tokenizer = tiny_model(family)
    reader = load(model, tokenizer=tokenizer)
    silenced = reader.trace(QUESTION, PASSAGE, edits=["silence:word:context=edda"])
    with torch.no_grad():
        model.get_input_embeddings().weight[tokenizer.convert_tokens_to_ids("edda")] = 0
    np.testing.assert_allclose(silenced["start"].values, plain_start(model, tokenizer), atol=1e-4)


def test_an_encoder_decoder_shows_and_edits_its_encoder():
    model, tokenizer = tiny_model("bart")
    reader = load(model, tokenizer=tokenizer)
    trace = reader.trace(QUESTION, PASSAGE)
    assert trace["attention"].values.shape[0] == SEQ2SEQ["encoder_layers"]
    assert trace.prediction.notices[-1].code == "encoder-attention"
    assert importance(reader, trace).output == pytest.approx(
        trace.prediction.answers[0].score, rel=1e-3
    )


def test_batches_count_the_padding_that_the_model_adds():
    model, tokenizer = tiny_model("longformer", attention_window=256)
    reader = load(model, tokenizer=tokenizer)
    batches = []
    reader.model.register_forward_hook(lambda _, __, output: batches.append(len(output[0])))
    list(reader.predict_many([("who", "edda")] * 12))
    assert batches == [3, 3, 3, 3]
