"""The manual's examples run, its links lead somewhere, and the README's scores are the cards'."""

import doctest
import json
import re
import shlex
from pathlib import Path

import pytest

import mrc_core
from mrc_core.cli import main
from mrc_core.predictors.cards import card
from mrc_core.predictors.catalog import SHIPPED
from pdfs import pdf, printed
from samples import LIGHTHOUSE, MILL

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text("utf-8") for path in [*ROOT.glob("README*"), *ROOT.glob("docs/*.md")]
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def hub_models(page):
    return re.findall(r'"hf:([^"]+)"', "".join(blocks(page, "python")))


def needs(page):
    marks = [pytest.mark.hub] if hub_models(page) else []
    return marks + ([pytest.mark.browser] if "save_figure(" in PAGES[page] else [])


WITH_PYTHON = [
    pytest.param(page, marks=needs(page))
    for page in sorted(PAGES)
    if blocks(page, "python") and page != "your-model.md"  # that has test_your_model.py
]


@pytest.mark.parametrize("page", WITH_PYTHON)
def test_a_pages_python_runs(page, request, tmp_path, monkeypatch):
    for name in hub_models(page):
        request.getfixturevalue("hub")(name)
    if "save_figure(" in PAGES[page]:
        request.getfixturevalue("browser")
    monkeypatch.chdir(tmp_path)
    rows = [
        {"question": question, "context": passage, "answer": answer}
        for (question, passage), answer in ((MILL, "Edda Thorn"), (LIGHTHOUSE, "Orla Venn"))
    ]
    Path("dev.json").write_text(json.dumps(rows))
    Path("report.pdf").write_bytes(pdf(printed("The mill was built by Edda Thorn in 1820.")))
    names = {"mrc_core": mrc_core}
    for code in blocks(page, "python"):
        exec(code, names)
    assert names.keys() - {"mrc_core", "__builtins__"}, "the examples made nothing"


def test_the_first_use_prints_what_it_shows(capsys):
    for shown in blocks("first-use.md", "console"):
        command, output = shown.split("\n", 1)
        assert main(shlex.split(command)[2:]) == 0
        assert capsys.readouterr().out == output
    result = doctest.testfile(str(ROOT / "docs" / "first-use.md"), module_relative=False)
    assert result.attempted and not result.failed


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
    folder = ROOT if page.startswith("README") else ROOT / "docs"
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        assert (folder / file).exists(), file
        assert not anchor or anchor in anchors(Path(file).name or page), (file, anchor)
