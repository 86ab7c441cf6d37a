"""Imports run one way, from the command and the app down to plain text handling."""

import ast
import re
from pathlib import Path

import mrc_core

PACKAGE = Path(mrc_core.__file__).parent
# Each part imports only from itself and from those before it.
ORDER = """
    language errors moved notices tasks work text files trace keywords models predictors data
    documents whatif analysis figures lessons course serving training __init__ cli __main__
""".split()  # noqa: SIM905
UPWARD = {
    "trace/__init__.py": {"figures"},  # Trace.figure(), as with pandas' .plot
    "trace/display.py": {"figures"},
    "files/spreadsheet.py": {"trace", "analysis"},
}
WITH_TORCH = {"models", "predictors", "whatif", "training", "cli"}
MODULE_PATH = re.compile(r"mrc_core(\.\w+)+")


def is_module(name):
    path = PACKAGE.parent / name.replace(".", "/")
    return path.is_dir() or path.with_suffix(".py").exists()


def imported_names(source):
    """Modules that a file imports, or names in a string, as `import_module` would take them."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "a relative import"
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                names.add(whole if is_module(whole) else node.module)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            if path := MODULE_PATH.match(node.value):
                names.add(path[0])
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            names |= {arg.value for arg in node.args[:1] if isinstance(arg, ast.Constant)}
    return names


def imports(path):
    """The parts of mrc_core that a file uses, and the libraries."""
    names = [name.split(".") for name in imported_names(path.read_text("utf-8"))]
    parts = {[*name, "__init__"][1] for name in names if name[0] == "mrc_core"}
    return parts, {name[0] for name in names}


def test_dynamic_imports_are_seen():
    source = 'import_module("torch"); import_module(f"mrc_core.cli.{name}")'
    assert imported_names(source) == {"torch", "mrc_core.cli"}


def test_each_part_imports_only_those_before_it():
    for path in PACKAGE.rglob("*.py"):
        relative = path.relative_to(PACKAGE)
        part = relative.parts[0].removesuffix(".py")
        parts, libraries = imports(path)
        allowed = {*ORDER[: ORDER.index(part) + 1], *UPWARD.get(relative.as_posix(), ())}
        assert parts <= allowed, path
        assert "streamlit" not in libraries, path
        assert part in WITH_TORCH or "torch" not in libraries, path


def test_the_app_sees_models_only_through_traces():
    for path in (PACKAGE.parent / "demo").rglob("*.py"):
        parts, libraries = imports(path)
        assert not parts & {"models", "training", "cli"}, path
        assert not libraries & {"torch", "transformers", "demo"}, path
