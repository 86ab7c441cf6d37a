"""Imports run one way, from the command and the app down to plain text handling."""

import ast
from pathlib import Path

import mrc_core

PACKAGE = Path(mrc_core.__file__).parent
PLAIN = {
    "errors",
    "paths",
    "files",
    "text",
    "sentences",
    "results",
    "trace",
    "trace_file",
    "decode",
    "metrics",
    "selection",
    "attention",
    "spreadsheet",
    "serving",
    "keywords",
    "work",
    "edits",
    "links",
    "perturb",
    "arithmetic",
    "attribution",
    "columns",
    "summary",
}
LAYERS = [
    PLAIN,
    {"probe", "editor", "layers", "vectors", "batch", "checkpoint"},
    {"models"},
    {"readers", "cards", "__init__"},
    {"analysis"},
    {"training"},
    {"cli", "__main__"},
]


def imports(path):
    found = set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            whole = [f"{node.module}.{alias.name}" for alias in node.names]
            modules = [n for n in whole if (PACKAGE.parent / f"{n.replace('.', '/')}.py").exists()]
            found |= {*modules} if len(modules) == len(whole) else {node.module, *modules}
    own = {[*name.split("."), "__init__"][1] for name in found if name.split(".")[0] == "mrc_core"}
    return own, {name.split(".")[0] for name in found}


def test_each_layer_imports_only_those_below():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        own, libraries = imports(path)
        if part in ("figures", "lessons"):
            allowed = PLAIN | {"figures", part}
        else:
            depth = next(i for i, layer in enumerate(LAYERS) if part in layer)
            allowed = set().union(*LAYERS[: depth + 1], {"figures"} if part == "cli" else ())
        assert own <= allowed, path
        assert "streamlit" not in libraries, path
        assert part not in PLAIN | {"figures", "lessons"} or "torch" not in libraries, path


def test_the_app_sees_models_only_through_traces():
    for path in (PACKAGE.parent / "demo").rglob("*.py"):
        own, libraries = imports(path)
        assert not own & (LAYERS[1] | {"models", "training", "cli"}), path
        assert not libraries & {"torch", "transformers", "demo"}, path
