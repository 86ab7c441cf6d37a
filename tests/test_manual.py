"""The manual's examples run, its links lead somewhere, and the README's scores are the cards'."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

import mrc_core
from mrc_core.cli import _parser, main
from mrc_core.predictors.cards import card
from mrc_core.predictors.catalog import SHIPPED

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}
RUNNABLE = ("sh", "console", "python", "pycon")
# CI itself is a run of this command, and test_bootstrap.py covers what it installs.
SET_UP = "python bootstrap.py"


def blocks(page, *languages):
    """The page's code blocks in these languages, in order, as (language, code)."""
    found = re.findall(r"^```(\w+)\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in found if language in languages]


def commands(code):
    return [line for line in re.sub(r"\\\n\s*", "", code).splitlines() if line.strip()]


def all_code(page):
    return "".join(code for _, code in blocks(page, *RUNNABLE))


def hub_models(page):
    return set(re.findall(r"hf:([\w-]+/[\w.-]+)", all_code(page)))


def needs(page):
    marks = [pytest.mark.hub] if hub_models(page) else []
    return marks + ([pytest.mark.browser] if "save_figure(" in all_code(page) else [])


def run_command(line, capsys):
    """Run one line of a shell, and give what it printed. `mrc demo` stops short of serving."""
    words = shlex.split(line, comments=True)
    if not words or line.startswith(SET_UP):
        return ""
    if words[0] != "mrc":
        line = re.sub(r"^python (scripts/)", rf"{sys.executable} {ROOT}/\1", line)
        return subprocess.run(line, shell=True, check=True, capture_output=True, text=True).stdout
    capsys.readouterr()
    with patch("mrc_core.cli.demo._check_address"), patch("mrc_core.cli.demo._serve"):
        status = main(words[1:])
    printed = capsys.readouterr()
    assert status == 0 and (printed.out or words[1] == "demo"), (line, printed.err)
    for flag, file in zip(words, words[1:], strict=False):
        if flag in ("--out", "--report", "--html", "--trace"):
            assert Path(file).exists(), line
    return printed.out


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=needs(page))
        for page in PAGES
        if all_code(page) and page != "docs/your-model.md"  # that has test_your_model.py
    ],
)
def test_a_pages_examples_run_and_print_what_it_shows(
    page, request, tmp_path, monkeypatch, capsys, forget_registrations
):
    for name in hub_models(page):
        request.getfixturevalue("hub")(name)
    if "save_figure(" in all_code(page):
        request.getfixturevalue("browser")
    monkeypatch.chdir(shutil.copytree(ROOT / "docs" / "examples", tmp_path / "examples"))
    names = {"mrc_core": mrc_core}
    for language, code in blocks(page, *RUNNABLE):
        if language == "python":
            exec(code, names)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(code, names, page, page, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert not runner.run(session, clear_globs=False).failed
            names = session.globs
        elif language == "console":
            for shown in re.split(r"(?m)^\$ ", re.sub(r"\\\n\s*", "", code))[1:]:
                line, _, output = shown.partition("\n")
                printed = run_command(line, capsys)
                assert doctest.OutputChecker().check_output(output, printed, doctest.ELLIPSIS), (
                    printed
                )
        else:
            for line in commands(code):
                run_command(line, capsys)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "text")])
def test_commands_too_long_to_run_here_have_real_flags(page):
    """Those in `text` blocks, but not a synopsis, which has brackets or capitals for values."""
    lines = [line for _, code in blocks(page, "text") for line in commands(code)]
    for line in lines:
        if re.match(r"mrc \w+ [^\[|]*$", line) and not re.search(r" [A-Z]+\b|--plugin", line):
            words = shlex.split(line.removesuffix("&"), comments=True)
            assert (
                _parser(words[1:2]).parse_args(words[1:]).command.__name__
                == f"mrc_core.cli.{words[1]}"
            )


@pytest.mark.parametrize("name", [name for name in SHIPPED if f"| `{name}`" in PAGES["README.md"]])
def test_the_readmes_scores_are_the_cards(name):
    [row] = re.findall(rf"^\| `{name}`.*", PAGES["README.md"], re.MULTILINE)
    stated = re.findall(r"\b\d\d\.\d\b", row)
    scores = card(name)["scores"]
    on_card = {f"{score[key]:.1f}" for score in scores for key in ("value", "paper") if score[key]}
    assert stated[0] == f"{scores[0]['value']:.1f}" and set(stated) <= on_card


def anchors(page):
    headings = re.findall(r"^#+ (.*)", PAGES[page], re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted(PAGES))
def test_every_link_leads_somewhere(page):
    folder = (ROOT / page).parent
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        assert (folder / file).exists(), file
        if anchor:
            target = (folder / file).resolve().relative_to(ROOT).as_posix() if file else page
            assert anchor in anchors(target), (file, anchor)
