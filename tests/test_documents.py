import json

import pytest

from mrc_core import InputError, load
from mrc_core.cli import main
from mrc_core.documents import Collection, Document, cutting, read_document, reading
from mrc_core.documents.pdf import paragraphs_of
from mrc_core.files import Upload
from mrc_core.reports.stages import stages_csv, stages_html
from mrc_core.text.passages import join_passages
from pdfs import SCAN, VILLAGE, pdf, printed

QUESTION = "Who repaired the lighthouse?"


@pytest.fixture(scope="module")
def village():
    notes = Upload("<b>notes.txt", b"\n\nThe <i>ferry</i> leaves at noon.")
    return Collection([read_document(Upload("village.pdf", VILLAGE)), read_document(notes)])


def test_a_pdfs_lines_become_paragraphs():
    assert read_document(Upload("f", VILLAGE)).pages[1] == (
        "The Water\n\nThe lighthouse stands on the northern rock, above the old harbour wall. "
        "The lighthouse was repaired by Orla Venn in 1931."
    )


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("an Anglo\ufffeSaxon cup", "an Anglo-Saxon cup"),
        ("both pre-\r\nand post-war", "both pre- and post-war"),
        ("图书馆星期二\r\n休息一整天。", "图书馆星期二休息一整天。"),
    ],
)
def test_line_ends(lines, expected):
    assert paragraphs_of(lines) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pdf(SCAN, SCAN), "scanned PDF"),
        (pdf(f"{SCAN} {printed('Page 1')}"), "scanned PDF"),
        (pdf(printed("Rope."), locked=True), "locked PDF"),
        (VILLAGE[:60], "damaged PDF"),
        (pdf(""), "no text"),
        (b" \n", "no text"),
        (b"{\\rtf1 Rope}", "RTF"),
    ],
    ids=["scan", "stamped scan", "locked", "damaged", "blank page", "blank", "rtf"],
)
def test_an_unreadable_document_is_named_as_such(content, message):
    with pytest.raises(InputError, match=f"mine .*{message}"):
        read_document(Upload("mine", content))


def test_scanned_pages_among_others_are_named():
    document = read_document(Upload("f", pdf(printed("Rope."), SCAN, "")))
    assert document.pages[0] == "Rope." and document.notices[0].endswith("searched: 2.")


@pytest.mark.parametrize(("limit", "message"), [("PAGES", "3 pages"), ("CHARACTERS", "characters")])
def test_limits(monkeypatch, limit, message):
    monkeypatch.setattr(reading, f"MAX_{limit}", 2)
    with pytest.raises(InputError, match=message):
        read_document(Upload("f", VILLAGE))


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        (" ".join(f"Crate {i} holds rope." for i in range(200)), "."),
        ("".join(f"第{i}号箱子里有绳子。" for i in range(200)), "。"),
        ("rope " * 600, "rope"),
        ("x" * 3000, "x"),
    ],
    ids=["sentences", "chinese", "words", "letters"],
)
def test_cutting_loses_nothing_and_ends_at_a_border(text, ending):
    passages = [passage.text for passage in cutting.passages_of(Document("f", (text,)))]
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(len(p) <= cutting.PASSAGE_CHARACTERS and p.endswith(ending) for p in passages)


def test_a_heading_stays_with_its_paragraph_and_lines_are_counted():
    body = "Rope is kept here. " * 15
    text = f"One\r\n\r\n{body}\r\n\r\nTwo\r\n\r\n{body}"
    passages = list(cutting.passages_of(Document("f", (text,))))
    assert [(p.text[:3], p.label) for p in passages] == [("One", "f, line 1"), ("Two", "f, line 5")]


@pytest.mark.parametrize("picker", [None, "selector", "mv-lstm"])
def test_each_stage_is_kept(village, picker):
    stages = village.retrieve(QUESTION, count=3, keep=2, picker=picker and load(picker))
    assert (stages.files, stages.searched, stages.picker) == (2, 4, picker)
    assert [hit.kept for hit in stages.retrieved] == [True, True, False]
    order = [hit.score if picker else hit.bm25 for hit in stages.retrieved]
    assert order == sorted(order, reverse=True)
    prediction = load("bidaf").predict(QUESTION, stages.passages)
    assert prediction.text == "Orla Venn"
    assert stages.answered(prediction).passage.label == "village.pdf, page 2"


def test_what_cannot_be_retrieved(village):
    with pytest.raises(InputError, match="shares a word"):
        village.retrieve("Quién?", keep=1)
    with pytest.raises(InputError, match="cannot pick"):
        village.retrieve(QUESTION, picker=load("bidaf"))


def test_the_figure_follows_what_was_read_and_keeps_text_as_text(village):
    stages = village.retrieve(QUESTION)
    without_second = join_passages([stages.passages[0], *stages.passages[2:]])
    trace = load("bidaf").trace(QUESTION, without_second)
    page = stages_html(stages, trace)
    assert "from village.pdf, page 2" in page and "<mark>Orla Venn</mark>" in page
    assert page.count("left out") == 1 and "<i>ferry" not in page and "<b>notes" not in page
    assert b"village.pdf,2,,1," in stages_csv(stages, trace)


def test_ask_takes_a_pdf(tmp_path, capsys):
    (tmp_path / "village.pdf").write_bytes(VILLAGE)
    command = ["ask", "--question", QUESTION, "--context-file", str(tmp_path / "village.pdf")]
    assert main([*command, "--keep", "2", "--reranker", "selector", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    best = result["answers"][0]
    assert (best["text"], best["file"], best["page"]) == ("Orla Venn", "village.pdf", 2)
    passage = result["stages"]["retrieved"][best["passage"]]["text"]
    assert passage[best["start"] : best["end"]] == "Orla Venn"
    assert main(command) == 0 and "Orla Venn  (village.pdf, page 2)" in capsys.readouterr().out
