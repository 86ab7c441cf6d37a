"""The registry's classes for cross-encoders and embedders. Each opens as a ranker."""

import zlib
from typing import Any, Self

from mrc_core.errors import InputError
from mrc_core.predictors.hub.download import Progress, fetch, local_folder
from mrc_core.predictors.hub.opening import fingerprint, load_pretrained, private_copy
from mrc_core.predictors.hub.rerankers.cross_encoder import CrossEncoder
from mrc_core.predictors.hub.rerankers.embedder import Embedder
from mrc_core.predictors.hub.rerankers.pair_models import PairRanker
from mrc_core.predictors.hub.rerankers.scorer import PairScorer
from mrc_core.predictors.hub.rerankers.settings import read_settings


class _HuggingFaceRanker(PairRanker):
    scorer_class: type[PairScorer]

    def __init__(self, source: str, progress: Progress | None = None) -> None:
        """`source` is a folder, a hub id with or without `@revision`, or a hub address."""
        folder = fetch(source, progress)
        model, tokenizer, missing = load_pretrained(source, self.scorer_class.auto_class)
        if self.scorer_class is Embedder:  # which never uses BERT's pooler
            missing = {name for name in missing if "pooler" not in name}
        if missing:
            raise InputError(
                "{source} lacks some of its weights, such as {example}, so its scores would be "
                "random.",
                source=source,
                example=min(missing),
            )
        name = f"hf:{source}"
        scorer = self.scorer_class(name, model, tokenizer, read_settings(folder))
        # A hub model's folder is named after its commit; any other can be overwritten.
        weights = _fingerprint(scorer, tokenizer) if local_folder(source) else folder.name
        super().__init__(name, weights, scorer)

    @classmethod
    def from_model(cls, model: Any, tokenizer: Any) -> Self:
        """A ranker with its own copies of a model in memory and its tokenizer."""
        duplicate = private_copy(model, tokenizer)
        origin = model.name_or_path
        name = f"hf:{origin or type(model).__name__}"
        settings = read_settings(local_folder(origin) if origin else None)
        scorer = cls.scorer_class(name, duplicate, tokenizer, settings)
        ranker = cls.__new__(cls)
        PairRanker.__init__(ranker, name, _fingerprint(scorer, tokenizer), scorer)
        return ranker


def _fingerprint(scorer: PairScorer, tokenizer: Any) -> str:
    settings = repr((scorer.settings, scorer.measure, scorer.encoder.limit))
    return f"{fingerprint(scorer.model, tokenizer)}{zlib.crc32(settings.encode()):08x}"


class CrossEncoderRanker(_HuggingFaceRanker):
    scorer_class = CrossEncoder


class EmbedderRanker(_HuggingFaceRanker):
    scorer_class = Embedder
