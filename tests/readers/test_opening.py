"""Finding, fetching and opening a Hugging Face reader, and whether it may abstain."""

import copy
import io
import json
import shutil

import huggingface_hub
import pytest
import sentencepiece
import torch
import transformers

from mrc_core import InputError, load
from mrc_core.predictors.hub.download import fetch, id_and_revision
from mrc_core.text import tokenize
from samples import MILL, SINGAPORE

COMMIT = "0" * 40


@pytest.fixture
def folder(tiny_qa, tmp_path):
    return shutil.copytree(tiny_qa.removeprefix("hf:"), tmp_path / "out")


def in_memory(folder):
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(folder)
    return model, transformers.AutoTokenizer.from_pretrained(folder)


@pytest.mark.parametrize(
    ("name", "card", "code"),
    [
        ("out", "", "answers-by-default"),
        ("bert-squad-2epochs", "", "answers-by-default"),
        ("bert-squad2", "", "abstains-by-name"),
        ("out", "---\ndatasets:\n- rajpurkar/squad_v2\n---\n", "abstains-by-card"),
        ("out", "\ufeff---\r\ndatasets: [wiki, 'squad_v2']\r\n---\r\n", "abstains-by-card"),
        ("out", "---\ndatasets: squad # not squad_v2\n---\n", "answers-by-card"),
        ("out", "---\ndatasets: [unclosed\n---\n", "answers-by-default"),
        ("out", "# A model\ndatasets: squad_v2\n", "answers-by-default"),
    ],
)
def test_whether_it_may_abstain_is_stated(folder, name, card, code):
    (folder / "README.md").write_bytes(card.encode())
    reader = load(f"hf:{folder.rename(folder.with_name(name))}")
    prediction = reader.predict(*SINGAPORE)
    assert reader.abstain_reason.code == code
    assert (prediction.no_answer_score is not None) == code.startswith("abstains")
    assert (reader.abstain_reason in prediction.notices) == (not code.endswith("card"))


def test_abstaining_can_be_set(folder):
    reader = load(f"hf:{folder}")
    prediction = reader.abstaining(True).predict(*SINGAPORE)
    assert 0 < prediction.no_answer_score < 1
    assert prediction.notices == ()
    assert reader.predict(*SINGAPORE).no_answer_score is None
    assert reader.abstaining(True).abstaining(False).predict(*SINGAPORE).no_answer_score is None


def test_new_weights_in_the_same_folder_are_told_apart(folder):
    before = load(f"hf:{folder}").weights
    model, tokenizer = in_memory(folder)
    assert load(model, tokenizer=tokenizer).weights == before
    with torch.no_grad():
        model.qa_outputs.bias += 1
    model.save_pretrained(folder)
    assert load(f"hf:{folder}").weights != before


def test_a_model_in_memory_is_left_as_it_was(folder):
    model, tokenizer = in_memory(folder)
    model.train().to(torch.bfloat16)
    tokenizer("a", "b", truncation=True, max_length=9)
    config, backend = copy.deepcopy(model.config), tokenizer.backend_tokenizer.to_str()
    reader = load(model, tokenizer=tokenizer)
    first = reader.trace(*MILL, edits=["off:head:layer=1:head=1"]).prediction

    assert model.training and model.dtype == torch.bfloat16 and model.config == config
    assert model.config._attn_implementation == "sdpa"
    assert all(weight.requires_grad for weight in model.parameters())
    assert not any(module._forward_hooks for module in model.modules())
    assert tokenizer.backend_tokenizer.to_str() == backend
    with torch.no_grad():
        model.qa_outputs.weight.zero_()
    assert reader.trace(*MILL, edits=["off:head:layer=1:head=1"]).prediction == first


def test_the_wrong_objects_are_named(folder):
    model, tokenizer = in_memory(folder)
    with pytest.raises(InputError, match="needs its tokenizer"):
        load(model, tokenizer=None)
    model.resize_token_embeddings(20)
    with pytest.raises(InputError, match="tokenizer that the model was trained with"):
        load(model, tokenizer=tokenizer)


def test_the_users_logging_is_left_alone(folder, capfd):
    logging = transformers.logging
    before = logging.get_verbosity()
    logging.set_verbosity_info()
    try:
        load(f"hf:{folder}")
        assert logging.get_verbosity() == logging.INFO
        assert logging.is_progress_bar_enabled()
    finally:
        logging.set_verbosity(before)
    assert capfd.readouterr().err == ""


def test_a_checkpoint_with_only_a_sentencepiece_file(tmp_path):
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([text.lower() for text in MILL + SINGAPORE]),
        model_writer=pieces,
        vocab_size=60,
        hard_vocab_limit=False,
        control_symbols=["[CLS]", "[SEP]", "[MASK]", "<pad>"],
        minloglevel=2,
    )
    (tmp_path / "spiece.model").write_bytes(pieces.getvalue())
    sizes = {"embedding_size": 8, "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    config = transformers.AlbertConfig(vocab_size=70, num_attention_heads=2, **sizes)
    transformers.AlbertForQuestionAnswering(config).save_pretrained(tmp_path)
    reader = load(f"hf:{tmp_path}")
    expected = sentencepiece.SentencePieceProcessor(model_proto=pieces.getvalue()).encode(
        "the mill"
    )
    assert reader.splitter.split("the mill", tokenize("the mill")).ids == expected
    assert reader.predict(*MILL).text in MILL[1]
    (tmp_path / "spiece.model").write_bytes(b"cut short")
    with pytest.raises(InputError, match="SentencePiece file is damaged"):
        load(f"hf:{tmp_path}")


def test_text_from_a_pdf_reads_as_plain_text(folder):
    reader = load(f"hf:{folder}")
    pasted = "The \ufb01nance o\ufb03ce of the har-\nbour is \uff21\uff44\uff41's."
    plain = reader.trace("Whose office?", "The finance office of the harbour is Ada's.")
    trace = reader.trace("Whose o\ufb03ce?", pasted)
    assert trace["start"].values == pytest.approx(plain["start"].values)
    assert all(pasted[span.start : span.end] == span.text for span in trace.prediction.answers)


@pytest.mark.parametrize(
    ("source", "revision"),
    [
        ("ada/reader", None),
        ("ada/reader@v1.0", "v1.0"),
        ("https://huggingface.co/ada/reader", None),
        ("huggingface.co/ada/reader/?library=transformers", None),
        ("https://hf.co/ada/reader/tree/refs%2Fpr%2F3", "refs/pr/3"),
        ("https://huggingface.co/ada/reader/blob/main/config.json", "main"),
    ],
)
def test_addresses_and_revisions(source, revision):
    assert id_and_revision(source) == ("ada/reader", revision)


def test_an_adapter_is_refused_with_what_to_do(tmp_path):
    (tmp_path / "adapter_config.json").write_text(json.dumps({"peft_type": "LORA"}))
    with pytest.raises(InputError, match="PEFT adapter.*merge_and_unload"):
        load(f"hf:{tmp_path}")


def test_offline_what_transformers_left_in_the_cache_opens(folder, tmp_path, monkeypatch):
    repository = tmp_path / "cache" / "models--ada--reader"
    snapshot = shutil.copytree(folder, repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(COMMIT)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert load("hf:ada/reader").weights == COMMIT
    (snapshot / "model.safetensors").unlink()
    with pytest.raises(InputError, match="no complete PyTorch weights. If you are offline"):
        fetch("ada/reader")


def test_a_model_that_was_downloaded_asks_the_hub_nothing(hub, monkeypatch):
    name = hub("sentence-transformers/all-MiniLM-L6-v2").removeprefix("hf:")
    monkeypatch.delattr(huggingface_hub.HfApi, "repo_info")
    assert (fetch(name) / "1_Pooling" / "config.json").is_file()
