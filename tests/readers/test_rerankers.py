"""Cross-encoders and sentence embedders, against the sentence-transformers library."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers

import mrc_core
from mrc_core import InputError
from mrc_core.predictors.catalog import offered, tasks_of
from mrc_core.predictors.hub.rerankers import scorer
from samples import CAPITALS, MARKUP, save_tiny_cross_encoder, save_tiny_embedder

QUESTION = "Which crate holds the rope?"
CANDIDATES = [
    "The red crate holds rope.",
    "  Geese nest on the ﬁrst island？ [SEP] ",
    MARKUP,
    "The red crate holds rope.",
    "rope " * 700,
    "图书馆周二休息。",
]
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def library():
    import sentence_transformers

    return sentence_transformers


@pytest.fixture(scope="module")
def cross(tmp_path_factory):
    return f"hf:{save_tiny_cross_encoder(tmp_path_factory.mktemp('cross'))}"


@pytest.fixture(scope="module")
def embedder(tmp_path_factory):
    return f"hf:{save_tiny_embedder(tmp_path_factory.mktemp('embedder'))}"


@pytest.fixture(params=["cross", "embedder"])
def name(request):
    return request.getfixturevalue(request.param)


def scores(name):
    ranked = mrc_core.load(name).rank(QUESTION, CANDIDATES).ranking
    assert [c.score for c in ranked] == sorted((c.score for c in ranked), reverse=True)
    return [c.score for c in sorted(ranked, key=lambda candidate: candidate.index)]


def library_cosines(library, source):
    model = library.SentenceTransformer(str(source), device="cpu")
    return model.similarity(model.encode_query([QUESTION]), model.encode_document(CANDIDATES))[0]


def library_scores(library, source, **settings):
    model = library.CrossEncoder(str(source), device="cpu")
    return model.predict([(QUESTION, text) for text in CANDIDATES], **settings)


def rewrite(path, **changes):
    content = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(content | changes))


def test_the_offered_models_score_as_the_library_does(hub, library):
    names = [hub(CROSS_ENCODER), hub(EMBEDDER)]
    assert offered("ranking") == offered("matching") == names
    expected = library_scores(library, CROSS_ENCODER), library_cosines(library, EMBEDDER)
    for name, theirs in zip(names, expected, strict=True):
        assert np.allclose(scores(name), theirs, atol=1e-4)
        verdict = mrc_core.load(name, task="matching").predict(QUESTION, CANDIDATES[0])
        assert verdict.score == pytest.approx(float(theirs[0]), abs=1e-4)


def test_a_cross_encoder_ends_as_its_config_says(cross, library, tmp_path):
    assert np.allclose(scores(cross), library_scores(library, cross[3:]), atol=1e-5)
    library.CrossEncoder(cross[3:], activation_fn=torch.nn.Identity(), max_length=40).save(
        str(tmp_path)
    )
    assert np.allclose(scores(f"hf:{tmp_path}"), library_scores(library, tmp_path), atol=1e-4)
    verdict = mrc_core.load(f"hf:{tmp_path}", task="matching").predict(*CAPITALS)
    assert (verdict.measure, verdict.match) == ("logit", verdict.score >= 0)


@pytest.mark.parametrize(
    "settings",
    [
        {
            "activation_fn": torch.nn.Identity(),
            "prompts": {"p": "rope "},
            "default_prompt_name": "p",
        },
        {"activation_fn": torch.nn.Sigmoid(), "max_length": 20},
    ],
)
def test_a_cross_encoder_object_brings_its_own_settings(cross, library, settings):
    model = library.CrossEncoder(cross[3:], **settings)
    if "prompts" in settings:
        model[0].processing_kwargs = {"text": {"max_length": 32}}
    theirs = model.predict([(QUESTION, text) for text in CANDIDATES])
    assert np.allclose(scores(model), theirs, atol=1e-4)
    assert mrc_core.load(model).name == cross
    model[0].processing_kwargs = {"text": {"truncation": "only_second"}}
    with pytest.raises(InputError, match="settings use truncation"):
        mrc_core.load(model)


def test_an_embedder_gets_the_prompts_that_it_is_known_to_need(embedder, library, tmp_path):
    e5 = f"hf:{shutil.copytree(embedder[3:], tmp_path / 'e5-small-v2')}"
    prompts = {"query": "query: ", "document": "passage: "}
    model = library.SentenceTransformer(embedder[3:], prompts=prompts)
    theirs = model.similarity(model.encode_query([QUESTION]), model.encode_document(CANDIDATES))[0]
    given = mrc_core.load(embedder, prompts=list(prompts.values()))
    for source in (e5, given, model):
        assert np.allclose(scores(source), theirs, atol=1e-4)
    assert given.weights != mrc_core.load(embedder).weights
    assert np.allclose(scores(mrc_core.load(e5, prompts=("", ""))), scores(embedder))
    verdict = mrc_core.load(e5, task="matching").predict(*CAPITALS)
    assert "“query: ” and “query: ”" in verdict.notices[0]
    model.truncate_dim = 5
    theirs = model.similarity(model.encode_query([QUESTION]), model.encode_document(CANDIDATES))[0]
    assert np.allclose(scores(model), theirs, atol=1e-4)


def test_each_embedder_has_a_threshold_of_its_own(hub):
    thresholds = []
    for source in (EMBEDDER, "intfloat/e5-small-v2"):
        matcher = mrc_core.load(hub(source), task="matching")
        same = matcher.predict("How do I lose weight?", "How can I lose weight?")
        assert same.match and not matcher.predict("How do I lose weight?", "Is Oslo cold?").match
        thresholds.append(same.threshold)
    assert thresholds[0] < 0.85 < thresholds[1]


def test_two_labels_give_the_probability_of_the_second(library, tmp_path):
    save_tiny_cross_encoder(tmp_path, labels=["not_duplicate", "duplicate"])
    theirs = library_scores(library, tmp_path, apply_softmax=True)[:, 1]
    assert np.allclose(scores(f"hf:{tmp_path}"), theirs, atol=1e-5)


@pytest.mark.parametrize("pooling", ["mean", "cls", "max", "lasttoken"])
@pytest.mark.parametrize("similarity", ["cosine", "dot"])
def test_an_embedder_pools_as_its_settings_say(pooling, similarity, library, tmp_path):
    save_tiny_embedder(tmp_path, pooling)
    prompts = {"query": "query: ", "document": "passage: "}
    rewrite(
        tmp_path / "config_sentence_transformers.json",
        similarity_fn_name=similarity,
        prompts=prompts,
    )
    assert np.allclose(scores(f"hf:{tmp_path}"), library_cosines(library, tmp_path), atol=1e-4)
    trace = mrc_core.load(f"hf:{tmp_path}").trace(QUESTION, MARKUP[:40])
    assert trace["terms"].values.sum() == pytest.approx(trace.prediction.score, abs=1e-4)
    words = [token.text for token in trace["terms"].axes[0].tokens if token.part == "question"]
    assert words == ["Which", "crate", "holds", "the", "rope", "?"]


def test_a_trace_is_the_pass_that_scored(name, tmp_path):
    ranker = mrc_core.load(name)
    for candidate, score in zip(CANDIDATES, scores(name), strict=True):
        trace = ranker.trace(QUESTION, candidate)
        assert trace.prediction.score == pytest.approx(score, abs=1e-5)
        mrc_core.save_trace(trace, tmp_path / "trace.json")
        assert mrc_core.load_trace(tmp_path / "trace.json").prediction == trace.prediction
    matcher = mrc_core.load(name, task="matching")
    [batched] = matcher.predict_many([CAPITALS])
    assert matcher.trace(*CAPITALS).prediction.score == pytest.approx(batched.score, abs=1e-5)
    assert mrc_core.load(matcher, task="ranking").scorer is ranker.scorer


def test_attention_is_the_models_own(cross):
    question, candidate = "the crate", "crate holds rope"  # one piece each
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        cross[3:], attn_implementation="eager"
    )
    inputs = transformers.AutoTokenizer.from_pretrained(cross[3:])(
        question, candidate, return_tensors="pt"
    )
    theirs = torch.cat(model(**inputs, output_attentions=True).attentions).detach()
    trace = mrc_core.load(cross).trace(question, candidate)
    assert np.allclose(trace["pair_attention"].values, theirs, atol=1e-5)


def test_a_cut_and_another_script_are_stated(name):
    ranker = mrc_core.load(name)
    assert not ranker.rank(QUESTION, CANDIDATES[:1]).notices
    assert "cut a candidate short" in ranker.rank(QUESTION, [CANDIDATES[4]]).notices[0]
    assert "not its language" in ranker.rank("谁休息", CANDIDATES[5:]).notices[0]


def test_removing_a_word_is_the_same_as_an_edit(name):
    ranker = mrc_core.load(name)
    test = mrc_core.importance(name, ranker.trace(QUESTION, CANDIDATES[0]))
    assert [token.text for token in test.gradients.axes[0].tokens][:2] == ["The", "red"]
    edited = ranker.rank(QUESTION, CANDIDATES[:1], edits="silence:word:candidate=red")
    lost = test.output - edited.ranking[0].score
    assert lost and test.leave_one_out.values[1] == pytest.approx(lost, abs=1e-5)
    matcher = mrc_core.load(name, task="matching")
    words = mrc_core.importance(name, matcher.trace(*CAPITALS)).attention.axes[0].tokens
    assert {word.part for word in words} == {"a", "b"}
    assert matcher.predict(*CAPITALS, edits="off:head:layer=1").score != pytest.approx(
        matcher.predict(*CAPITALS).score
    )


def test_long_candidates_make_small_batches(cross, monkeypatch):
    shapes = []
    ranker = mrc_core.load(cross)
    monkeypatch.setattr(ranker.scorer, "_batch_pieces", scorer._BATCH_NUMBERS // 384)
    hook = ranker.scorer.register_forward_pre_hook(
        lambda _, inputs: shapes.append(inputs[0]["input_ids"].shape)
    )
    ranker.rank(QUESTION, [f"{i} " + "rope " * (400 if i < 6 else 2) for i in range(60)])
    hook.remove()
    assert max(rows for rows, pieces in shapes if pieces > 400) == 1
    assert max(rows for rows, _ in shapes) == 54


def test_the_wrong_page_is_told_the_right_one(name, tiny_qa):
    assert tasks_of(name) == ("ranking", "matching")
    with pytest.raises(InputError, match="Rank page"):
        mrc_core.load(name, task="reading")
    with pytest.raises(InputError, match="Read page"):
        mrc_core.load(tiny_qa, task="ranking")


def test_what_does_not_fit_is_named(cross, embedder, tmp_path):
    with pytest.raises(InputError, match="takes no k"):
        mrc_core.load(cross).rank(QUESTION, CANDIDATES, k=3)
    with pytest.raises(InputError, match="takes no keywords"):
        mrc_core.load(cross, task="matching").predict(*CAPITALS, keywords=["China"])
    with pytest.raises(InputError, match=r"sorts texts into classes \(NEGATIVE, POSITIVE\)"):
        mrc_core.load(f"hf:{save_tiny_cross_encoder(tmp_path / 'a', ['NEGATIVE', 'POSITIVE'])}")
    folder = shutil.copytree(embedder[3:], tmp_path / "dense")
    steps = json.loads((folder / "modules.json").read_text())
    dense = {"type": "sentence_transformers.models.Dense", "path": "2_Dense"}
    (folder / "modules.json").write_text(json.dumps([*steps, dense]))
    with pytest.raises(InputError, match="uses a Dense step"):
        mrc_core.load(f"hf:{folder}")
    headless = shutil.copytree(embedder[3:], tmp_path / "headless", ignore=lambda *_: ["1_Pooling"])
    (headless / "modules.json").unlink()
    rewrite(headless / "config.json", architectures=["BertForSequenceClassification"])
    with pytest.raises(InputError, match="scores would be random"):
        mrc_core.load(f"hf:{headless}")


def test_a_model_in_memory_scores_as_its_folder_does(name):
    kind = "AutoModel" if "embedder" in name else "AutoModelForSequenceClassification"
    model = getattr(transformers, kind).from_pretrained(name[3:])
    loaded = mrc_core.load(model, tokenizer=transformers.AutoTokenizer.from_pretrained(name[3:]))
    assert np.allclose(scores(loaded), scores(name), atol=1e-6)
