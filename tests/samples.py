"""Texts and small models that several test files use."""

import json
import string

import numpy as np

from mrc_core.models.parts.vectors import WordVectors

SINGAPORE = (
    "Where is Singapore situated?",
    "Singapore is a small country located in Southeast Asia.",
)
LIGHTHOUSE = ("Who repaired the lighthouse?", "The lighthouse was repaired by Orla Venn in 1931.")
CRATES = (
    "Where is the spare key?",
    " ".join(f"Crate {i} holds rope." for i in range(300))
    + " The spare key is under the blue anchor.",
)
MILL = (
    "Who built the mill?",
    "The river floods in spring.  Geese nest on the island. The mill was built by Edda Thorn in "
    "1820. Barley grows on the hill. A ferry crosses twice a day.",
)
MARKUP = (
    "Soup is $4 and pie is $9; *new* items use snake_case_names, "
    ":red[hot], <b>x</b>, <s> and 2 < 3."
)
CAPITALS = ("Which city is the capital of China?", "Could you tell me the capital of America?")
GDP = ("What factors affect China's GDP?", "What factors affect America's GDP?")
DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"
ROBERTA = "deepset/roberta-base-squad2"


def save_tiny_bert(folder, tokenizer=None, head=True, labels=()):
    import torch
    import transformers

    if tokenizer is None:
        letters = string.ascii_lowercase + string.digits
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "crate", "holds", "rope"]
        pieces += [*letters, *string.punctuation, *(f"##{letter}" for letter in letters)]
        tokenizer = transformers.BertTokenizer(vocab={piece: i for i, piece in enumerate(pieces)})
    config = transformers.BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        initializer_range=0.5,
    )
    torch.manual_seed(0)
    kind = transformers.BertForQuestionAnswering if head else transformers.BertModel
    if labels:
        kind = transformers.BertForSequenceClassification
        config.id2label = dict(enumerate(labels))
    kind(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_tiny_cross_encoder(folder, labels=("LABEL_0",)):
    return save_tiny_bert(folder, labels=labels)


def save_tiny_embedder(folder, pooling="mean"):
    """With the files that the sentence-transformers library adds."""
    save_tiny_bert(folder, head=False)
    steps = [
        {"idx": i, "name": str(i), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for i, (path, kind) in enumerate([("", "Transformer"), ("1_Pooling", "Pooling")])
    ]
    files = {
        "modules.json": steps,
        "sentence_bert_config.json": {"max_seq_length": 128},
        "1_Pooling/config.json": {"embedding_dimension": 16, "pooling_mode": pooling},
    }
    (folder / "1_Pooling").mkdir()
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


def small_vectors():
    table = np.random.default_rng(0).normal(size=(5, 6)).astype(np.float32)
    return WordVectors(["who", "is", "up", "now", "al"], table, pieces=False)


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def write_questions(path, count=24):
    """Made-up questions that a small model can learn in a few steps."""
    names = ["Ada", "Bram", "Cleo", "Dov", "Enid", "Finn"]
    things = ["mill", "bridge", "tower", "barn"]
    return write_lines(
        path,
        (
            {
                "context": f"Rain fell on day {i}. "
                f"The {things[i % 4]} was built by {names[i % 6]}. Geese left.",
                "question": f"Who built the {things[i % 4]}?",
                "answer": names[i % 6],
            }
            for i in range(count)
        ),
    )
