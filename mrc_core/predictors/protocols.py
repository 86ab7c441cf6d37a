"""The contract between a model and the rest of the program.

A model needs a `name`, a `task` and one method: `rank` for a ranker, and `predict` for the others.
It need not inherit from anything. All else is an `Ability`, which it may have or lack.

`load` returns an instance of one of the four classes below, on which every method can be called.
`model.can(ability)` asks for an ability, and a method whose ability is lacking raises an
`InputError` that says so. Bad input raises `InputError` too. Threads may share a model.
"""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from enum import Enum
from typing import TYPE_CHECKING, Any, NoReturn, Self

from mrc_core.errors import InputError
from mrc_core.language import translatable
from mrc_core.predictors.batching import pair_chunks
from mrc_core.predictors.limits import check_candidates
from mrc_core.predictors.query import Query, Selection, narrowed
from mrc_core.tasks import Task
from mrc_core.text import MAX_CANDIDATE_LENGTH, check_pair_input, check_ranking_input
from mrc_core.text.passages import Context, as_context
from mrc_core.trace import Trace
from mrc_core.trace.edits import Control, Edit, Edits, checked_edits, parse_edits
from mrc_core.trace.results import Match, Prediction, Ranking, Relevance, Span

if TYPE_CHECKING:
    from mrc_core.keywords.dictionary import Dictionary
    from mrc_core.predictors.answer_scores import AnswerScores, Sensitivity


class Ability(Enum):
    """What a model may be able to do beyond giving results.

    Attributes:
        member: The method or attribute that a model of your own defines to have the ability.
            It is empty for those that only Hugging Face models have.
        refusal: What the user is told if the model lacks it.
    """

    TRACE = (
        "trace",
        translatable(
            "{model} gives only its results, so there is nothing inside it to show. They can be "
            "analysed on Errors, or with `mrc evaluate`."
        ),
    )
    EDIT = "controls", translatable("{model} has no part that can be edited.")
    GRADIENTS = "sensitivity", translatable("{model} cannot be run with words removed.")
    SCORE_ANSWERS = (
        "answer_scores",
        translatable("{model} cannot score an answer that it did not give."),
    )
    ABSTAIN = (
        "abstaining",
        translatable(
            "{model} cannot be told whether to abstain: it was not trained to say that there is "
            "no answer, or it decides that by itself."
        ),
    )
    GENERATE = (
        "",
        translatable("This needs a generator, such as hf:google/flan-t5-small; {model} is none."),
    )
    KEYWORDS = (
        "dictionary",
        translatable("{model} has no keyword layer, so it takes no keywords and no dictionary."),
    )
    PROMPTS = "", translatable("{model} is no embedder, so it takes no prompts.")
    POOL = "k", translatable("{model} pools no cells, so it takes no k.")

    def __init__(self, member: str, refusal: str) -> None:
        self.member = member
        self.refusal = refusal


class Model:
    """What the models of all tasks have.

    Attributes:
        name: What traces and messages call the model.
        task: Which of the four classes below it follows.
        weights: A fingerprint of its weights. Results are cached and stored under the name and
            this, so it must change whenever the results could.
        controls: The parts that `edits` can change.
        abilities: What it can do, besides what `controls` and `can_abstain` declare.
        can_abstain: True if its results hold a score for "no answer".
        must_answer: True once it has been told not to abstain.
        abstain_reason: Why it may or may not abstain, where its weights do not settle that.
    """

    name: str
    task: Task
    weights: str
    controls: tuple[Control, ...] = ()
    abilities: frozenset[Ability] = frozenset()
    can_abstain: bool = False
    must_answer: bool = False
    abstain_reason: str | None = None

    def can(self, ability: Ability) -> bool:
        """Whether the model has an ability."""
        if ability is Ability.EDIT:
            return bool(self.controls)
        return ability in self.abilities or (ability is Ability.ABSTAIN and self.can_abstain)

    def require(self, ability: Ability) -> None:
        """Raise an `InputError` with the ability's sentence unless the model has it."""
        if not self.can(ability):
            self._refuse(ability)

    def _refuse(self, ability: Ability) -> NoReturn:
        raise InputError(ability.refusal, model=self.name)

    def knows(self, word: str) -> bool:
        """Return False for a word that the model's vocabulary does not hold whole."""
        return True

    def for_task(self, task: Task) -> "Model":
        """Return the same weights as a model of another task, or this model if they do no other."""
        return self

    def checked_edits(self, edits: Edits, texts: Mapping[str, str]) -> tuple[Edit, ...]:
        """Parse `edits`, and refuse any that fits no control or names no word of `texts`."""
        if parsed := parse_edits(edits):
            self.require(Ability.EDIT)
        return checked_edits(parsed, self.controls, texts, self.name)

    def predict(self, first: Any, second: Any, /) -> Any:
        """Return the result for two inputs. Each task's class names them."""
        raise NotImplementedError

    def trace(self, first: Any, second: Any, /) -> Trace[Any]:
        """Return the result together with the arrays of the forward pass that gave it."""
        self._refuse(Ability.TRACE)

    def trace_or_result(self, first: str, second: Any, **settings: Any) -> Trace[Any]:
        """Return the trace or, if the model gives none, a trace of its result without fields."""
        if self.can(Ability.TRACE):
            return self.trace(first, second, **settings)
        settings.pop("detail", None)
        if self.task is Task.RANKING:
            ranking = self.predict(first, [second], **settings)
            result = Relevance(ranking.ranking[0].score, (), ranking.notices)
        else:
            result = self.predict(first, second, **settings)
        texts = tuple(zip(self.task.parts, (first, as_context(second)), strict=True))
        edits = parse_edits(settings.get("edits", ()))
        return Trace(self.name, self.weights, texts, result, (), edits=edits)

    def sensitivity(self, trace: Trace[Any]) -> "Sensitivity":
        """Return the traced result's score as a function of factors on the words' vectors."""
        self._refuse(Ability.GRADIENTS)

    def abstaining(self, allowed: bool) -> Self:
        """Return the same model, allowed or not to say that the passage has no answer."""
        if allowed:
            self.require(Ability.ABSTAIN)
        model = copy.copy(self)
        model.must_answer = not allowed
        return model

    def with_prompts(self, first: str, second: str) -> "Model":
        """Return the same embedder, which puts these prompts before its two texts."""
        self._refuse(Ability.PROMPTS)

    @property
    def never_abstains(self) -> bool:
        """True if the model is known to answer every question."""
        return self.must_answer or not self.can_abstain


class ReadingModel(Model):
    """Answers a question about a passage.

    Attributes:
        selection: What chooses the sentences that it reads. None if it reads them all.
        prompt: A generator's template, which holds `{passage}` and `{question}`.
    """

    task = Task.READING
    selection: Selection | None = None
    prompt: str = ""

    def predict(
        self, question: str, context: Context, top_k: int = 5, edits: Edits = ()
    ) -> Prediction:
        """Answer a question.

        Args:
            question: The question, as it was typed.
            context: The passage, or a list of passages.
            top_k: How many answers to give at most.
            edits: Changes to the running model, such as "off:q2c".

        Returns:
            The answers, best first. Their offsets count characters of the passage. For a list,
            each answer names its `passage` and counts within that.
        """
        raise NotImplementedError

    def predict_many(
        self, pairs: Iterable[tuple[str, Context]], top_k: int = 5
    ) -> Iterator[Prediction]:
        """Yield what `predict` gives for each (question, passage), in order."""
        for [(question, context)] in pair_chunks(pairs, 1, lists=True):
            yield self.predict(question, context, top_k)

    def trace(
        self,
        question: str,
        context: Context,
        top_k: int = 5,
        edits: Edits = (),
        detail: bool = False,
    ) -> Trace[Prediction]:
        """Return what `predict` gives with the arrays of that pass; with `detail`, all of them."""
        self._refuse(Ability.TRACE)

    def selecting(self, selection: Selection) -> Self:
        """Return the same reader, which is given only the sentences that `selection` keeps."""
        reader = copy.copy(self)
        reader.selection = selection
        return reader

    def queries(self, pairs: Sequence[tuple[str, Context]], record: bool = False) -> list[Query]:
        """Check each (question, passage), and decide which of its words are read."""
        queries = Query.of_each(pairs)
        return self.selection.narrow(queries, record) if self.selection else queries

    def traced_query(self, trace: Trace[Prediction]) -> Query:
        """Return what was read for a trace: its texts, its kept sentences and its edits."""
        query = Query.of(trace.text("question"), trace.text("context"))
        if sentences := trace.prediction.joined().sentences:
            query = narrowed(replace(query, sentences=sentences))
        return replace(query, edits=trace.edits)

    def answer_scores(self, trace: Trace[Prediction], answers: Sequence[Span]) -> "AnswerScores":
        """Return the scores of any `answers` to the traced question, as a function of its words."""
        self._refuse(Ability.SCORE_ANSWERS)

    def sensitivity(self, trace: Trace[Prediction]) -> "Sensitivity":
        self.require(Ability.GRADIENTS)
        return self.answer_scores(trace, [trace.prediction.followed]).probability_of_first()

    def prompted(self, template: str) -> Self:
        """Return the same generator with another prompt."""
        self._refuse(Ability.GENERATE)

    def log_probability_without(self, trace: Trace[Prediction], start: int, end: int) -> float:
        """Return the traced answer's log probability once these characters are taken out."""
        self._refuse(Ability.GENERATE)

    def without_passage(self, trace: Trace[Prediction]) -> tuple[Span, float]:
        """Ask the question alone; return that answer, and the traced one's log probability."""
        self._refuse(Ability.GENERATE)


class SelectionModel(Model):
    """Scores each sentence of a passage. Its answers are whole sentences."""

    task = Task.SELECTION

    def predict(self, question: str, context: Context, top_k: int = 5) -> Prediction:
        """Score the sentences of `context`, a passage or a list of them, against a question.

        Returns:
            A prediction whose `sentences` has every sentence in the passage's order, with a score
            of 0 or more. Its `answers` are the `top_k` best of them.
        """
        raise NotImplementedError

    def predict_many(
        self, pairs: Iterable[tuple[str, Context]], top_k: int = 5
    ) -> Iterator[Prediction]:
        """Yield what `predict` gives for each (question, passage), in order."""
        for [(question, context)] in pair_chunks(pairs, 1, lists=True):
            yield self.predict(question, context, top_k)

    def trace(self, question: str, context: Context, top_k: int = 5) -> Trace[Prediction]:
        """Return what `predict` gives with the arrays of that pass."""
        self._refuse(Ability.TRACE)

    def chosen_for(self, *texts: str) -> "SelectionModel":
        """Return the selector that reads these texts: this one, unless it stands for several."""
        return self


class MatchingModel(Model):
    """Says whether two texts mean the same.

    Attributes:
        dictionary: The keywords that it looks for. None if it has no use for any.
    """

    task = Task.MATCHING
    dictionary: "Dictionary | None" = None

    def predict(
        self,
        text_a: str,
        text_b: str,
        keywords: Iterable[str] | None = None,
        dictionary: "Dictionary | str | os.PathLike[str] | None" = None,
        edits: Edits = (),
    ) -> Match:
        """Compare two texts.

        Args:
            text_a: The first text.
            text_b: The second text.
            keywords: Words or phrases that replace the model's dictionary for this call.
            dictionary: Another dictionary for this call, or the file that holds one.
            edits: Changes to the running model, such as "off:keyword_mask".

        Returns:
            The verdict, with the score behind it.
        """
        raise NotImplementedError

    def predict_many(
        self, pairs: Iterable[tuple[str, str]], dictionary: "Dictionary | None" = None
    ) -> Iterator[Match]:
        """Yield what `predict` gives for each pair, in order."""
        for [(text_a, text_b)] in pair_chunks(pairs, 1):
            yield self.predict(text_a, text_b, dictionary=dictionary)

    def trace(
        self,
        text_a: str,
        text_b: str,
        keywords: Iterable[str] | None = None,
        dictionary: "Dictionary | str | os.PathLike[str] | None" = None,
        edits: Edits = (),
    ) -> Trace[Match]:
        """Return what `predict` gives with the arrays of that pass."""
        self._refuse(Ability.TRACE)

    def check_input(self, text_a: str, text_b: str, keywords: object, dictionary: object) -> None:
        """Refuse bad texts, and keywords that the model has no use for."""
        check_pair_input(text_a, text_b)
        if keywords is not None or dictionary is not None:
            self.require(Ability.KEYWORDS)


class RankingModel(Model):
    """Orders candidates by how well each goes with a question.

    Attributes:
        k: How many cells it pools, if it has the ability POOL. A call may ask for fewer.
        longest_candidate: The most characters that one candidate may have.
    """

    task = Task.RANKING
    k: int = 1
    longest_candidate: int = MAX_CANDIDATE_LENGTH

    def rank(
        self, question: str, candidates: Sequence[str], k: int | None = None, edits: Edits = ()
    ) -> Ranking:
        """Score each candidate against a question.

        Args:
            question: The question, as it was typed.
            candidates: The texts to put in order.
            k: How many cells to pool. By default, as many as the model was trained with.
            edits: Changes to the running model. Each applies to every candidate that has its
                words, or with `line=N` to the Nth.

        Returns:
            Every candidate with its index and its score, best first.
        """
        raise NotImplementedError

    def predict(
        self, question: str, candidates: Sequence[str], k: int | None = None, edits: Edits = ()
    ) -> Ranking:
        """The same as `rank`."""
        return self.rank(question, candidates, k, edits)

    def trace(
        self,
        question: str,
        candidate: str,
        k: int | None = None,
        edits: Edits = (),
        detail: bool = False,
    ) -> Trace[Relevance]:
        """Return one candidate's score with the arrays of that pass; with `detail`, all of them."""
        self._refuse(Ability.TRACE)

    def check_input(self, question: str, candidates: Sequence[str], k: int | None) -> None:
        """Refuse bad texts, too many candidates, and a `k` that the model cannot pool."""
        if not isinstance(candidates, Sized):
            kind = type(candidates).__name__
            raise InputError("The candidates must be a list of texts, not a {kind}.", kind=kind)
        if not isinstance(candidates, str):
            check_candidates(candidates)
        check_ranking_input(question, candidates, self.longest_candidate)
        if k in (None, self.k):
            return
        self.require(Ability.POOL)
        if not isinstance(k, int) or not 1 <= k <= self.k:
            raise InputError(
                "k must be from 1 to {limit}, the k that {model} was trained with.",
                limit=self.k,
                model=self.name,
            )
