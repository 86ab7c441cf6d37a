"""Earlier paths of modules. Importing one, or unpickling from one, gives today's module."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "analysis.breaking": "whatif.breaking",
    "analysis.changes": "whatif.changes",
    "analysis.datasets": "data.datasets",
    "analysis.headers": "data.headers",
    "analysis.importance": "whatif.importance",
    "analysis.lists": "data.lists",
    "analysis.records": "data.records",
    "analysis.tasks": "data.tasks",
    "arithmetic": "lessons.arithmetic",
    "attention": "trace.attention",
    "attribution": "whatif.attribution",
    "batch": "models.parts.batch",
    "cards": "predictors.cards",
    "checkpoint": "models.parts.checkpoint",
    "columns": "analysis.columns",
    "decode": "predictors.decode",
    "editor": "models.parts.editor",
    "edits": "trace.edits",
    "layers": "models.parts.layers",
    "links": "serving.links",
    "metrics": "analysis.metrics",
    "paths": "files.paths",
    "perturb": "whatif.perturb",
    "probe": "models.parts.probe",
    "readers": "predictors",
    "readers.backbone": "predictors.transformer.backbone",
    "readers.base": "predictors.base",
    "readers.catalog": "predictors.catalog",
    "readers.hub": "predictors.transformer.hub",
    "readers.huggingface": "predictors.huggingface",
    "readers.matcher": "predictors.matcher",
    "readers.pairs": "predictors.transformer.pairs",
    "readers.pieces": "predictors.transformer.pieces",
    "readers.probed_attention": "predictors.transformer.probed_attention",
    "readers.ranker": "predictors.ranker",
    "readers.recurrent": "predictors.recurrent",
    "readers.selecting": "predictors.selecting",
    "readers.sensitivity": "predictors.sensitivity",
    "readers.steps": "predictors.steps",
    "results": "trace.results",
    "selection": "text.selection",
    "sentences": "text.sentences",
    "spreadsheet": "files.spreadsheet",
    "summary": "analysis.summary",
    "trace_file": "trace.file",
    "vectors": "models.parts.vectors",
    # `from mrc_core.readers import hub` looks under the package's present name.
    "predictors.backbone": "predictors.transformer.backbone",
    "predictors.hub": "predictors.transformer.hub",
    "predictors.pairs": "predictors.transformer.pairs",
    "predictors.pieces": "predictors.transformer.pieces",
    "predictors.probed_attention": "predictors.transformer.probed_attention",
}
MOVED = {f"mrc_core.{old}": f"mrc_core.{new}" for old, new in _MOVED.items()}


class _MovedModules(MetaPathFinder, Loader):
    """Answers for the paths in `MOVED`, and for no others."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        # An import returns whatever is in sys.modules once the module has run.
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])


def keep_old_paths() -> None:
    """Goes first, or Python would load a second copy of `readers.base` from `predictors/`."""
    sys.meta_path.insert(0, _MovedModules())


def old_attributes(package: str) -> Callable[[str], ModuleType]:
    """A `__getattr__` for a package that modules have left, as in `mrc_core.results.Span`."""

    def find(name: str) -> ModuleType:
        if f"{package}.{name}" not in MOVED:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return import_module(MOVED[f"{package}.{name}"])

    return find
