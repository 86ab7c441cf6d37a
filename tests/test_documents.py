import io
import json
import threading
import zipfile

import psutil
import pytest

from mrc_core import InputError, load
from mrc_core.cli import main
from mrc_core.documents import Collection, cutting, read_document, reading
from mrc_core.documents import pdf as pdf_reading
from mrc_core.documents.markup import html_text
from mrc_core.documents.printed import Piece, PrintedLine, running_text
from mrc_core.files import Upload, child
from mrc_core.reports.stages import stages_csv, stages_html
from mrc_core.text.passages import join_passages
from mrc_core.work import Cancelled
from pdfs import SCAN, VILLAGE, pdf, placed, printed

QUESTION = "Who repaired the lighthouse?"


@pytest.fixture(scope="module")
def village():
    notes = Upload("<b>notes.txt", b"\n\nThe <i>ferry</i> leaves at noon.")
    return Collection([read_document(Upload("village.pdf", VILLAGE)), read_document(notes)])


def pages_of(*pages):
    return pdf_reading.pdf_pages(pdf(*pages), "f")[0]


def passages_in(text):
    return list(cutting.passages_of(read_document(Upload("f", text.encode()))))


def test_a_pdfs_lines_become_paragraphs():
    assert pdf_reading.pdf_pages(VILLAGE, "f")[0][1] == (
        "The Water\n\nThe lighthouse stands on the northern rock, above the old harbour wall. "
        "The lighthouse was repaired by Orla Venn in 1931.\n\n"
    )


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("an Anglo-|Saxon cup", "an Anglo-Saxon cup"),
        ("both pre-|and post-war", "both pre- and post-war"),
        ("a second-|hand, well-|known, twenty-|five", "a second-hand, well-known, twenty-five"),
        ("a coal-|fired light-|house by Black-|wood", "a coal-fired lighthouse by Blackwood"),
        ("a wind-|mill, or wind-mill", "a wind-mill, or wind-mill"),
        ("a data-|set, or dataset", "a dataset, or dataset"),
        ("图书馆星期二|休息一整天。", "图书馆星期二休息一整天。"),
    ],
)
def test_line_ends(lines, expected):
    lines = [PrintedLine([Piece(line, 0, 99)], 0) for line in lines.split("|")]
    assert running_text([lines]) == [expected]


def test_a_sentence_crosses_a_page_past_its_margins_and_keeps_its_pages():
    bodies = [
        "The rock is steep. The lighthouse was repaired by",
        "Orla Venn in 1931.",
        "It is red.",
    ]
    pages = [
        placed((50, 780, "Coast Notes"), (50, 700, body), (250, 30, f"Page {number} of 90"))
        for number, body in enumerate(bodies, 11)
    ]
    stages = Collection([read_document(Upload("f", pdf(*pages)))]).retrieve(QUESTION)
    assert stages.labels == ("f, pages 1 to 2", "f, page 3")
    assert stages.passages == (f"Coast Notes\n\n{bodies[0]} {bodies[1]}", bodies[2])
    answer = load("bidaf").predict(QUESTION, stages.passages).split().answers[0]
    assert (answer.text, stages.place_of(answer).label) == ("Orla Venn", "f, page 2")


def test_lines_that_differ_from_page_to_page_are_no_running_heads():
    pages = [printed(f"Crate {number} holds rope.", f"Weight {7 * number}") for number in (1, 2, 3)]
    assert (
        "".join(pages_of(*pages)).count("Crate") == "".join(pages_of(*pages)).count("Weight") == 3
    )


@pytest.mark.parametrize("drop", [0, 6], ids=["level", "staggered"])
def test_columns_drawn_row_by_row_are_read_one_after_the_other(drop):
    left = ["The bell in the chapel was cast by", "Wyn Hale in the year of the flood."]
    right = ["The font by the door was carved by", "a mason whose name has been lost."]
    title = "Notes on the chapel of the northern rock, and on those who furnished it."
    pieces = [(50, 760, title)]
    for row, (first, second) in enumerate(zip(left, right, strict=True)):
        pieces += [(50, 700 - 14 * row, first), (300, 700 - 14 * row - drop, second)]
    assert pages_of(placed(*pieces))[0].split() == " ".join([title, *left, *right]).split()


def test_a_table_is_read_row_by_row():
    rows = [("bell", "Wyn Hale"), ("font", "unknown"), ("door", "Tam Reed")]
    cells = [
        (50 + 250 * i, 700 - 14 * j, c) for j, row in enumerate(rows) for i, c in enumerate(row)
    ]
    assert pages_of(placed(*cells)) == ["bell Wyn Hale font unknown door Tam Reed"]


def test_a_form_feed_cuts_no_sentence():
    text = "Rope is kept here. " * 15 + "It was tarred by\n\n\fWyn Hale.\n\f"
    document = read_document(Upload("f", text.encode()))
    assert (document.notices, len(passages_in(text))) == ((), 1)


def test_a_web_page_is_read_as_it_is_shown():
    page = (
        "<!DOCTYPE html><title>T</title><script>var by = 'Al';</script><style>p{}</style>"
        "<h1>Bells</h1><p>Cast by <a href=x>Ren&eacute;e&nbsp;Hale</a>.<p style='display:none'>No"
    )
    document = read_document(Upload("saved.txt", page.encode()))
    assert (document.text, document.unit) == ("Bells\n\nCast by Renée Hale.", "paragraph")
    table = b"<table><tr><td>bell</td><td>1902</td></tr><tr><td><p>A b.</p><p>C d.</p><td>E</table>"
    assert html_text(table, "f") == "bell | 1902\n\nA b.\n\nC d.\n\nE"


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ('In 1931<sup><a href="#n">2</a></sup>, 10<sup>3</sup> m<sup>2</sup>', "In 1931, 10³ m²"),
        ("<p hidden>Bo</p>It cost <del>5</del><ins>6</ins>.", "It cost 6."),
        ("<dl><dt>Cat<dd>an animal</dl>", "Cat\n\nan animal"),
        ("<table><tr><td><p>Tom</p><td><p>12</p><td>300</table>", "Tom | 12 | 300"),
        ("", ""),
    ],
)
def test_markup_does_not_run_words_or_numbers_together(page, text):
    assert html_text(page.encode(), "f") == text


def test_a_footnote_interrupts_no_sentence_and_its_mark_joins_no_number():
    def line(y, before, raised, after):
        mark = f"/F 7 Tf 4 Ts ({raised}) Tj /F 11 Tf 0 Ts"
        return f"BT /F 11 Tf 50 {y} Td ({before}) Tj {mark} ({after}) Tj ET "

    page = line(750, "It was dredged in 1820", 1, ". It covers about")
    page += line(736, "300 m", 2, ". The ferry there was built by")
    page += "BT /F 8 Tf 50 80 Td (1 See the minutes.) Tj ET"
    assert "".join(pages_of(page, printed("Ilse Marrow in the following year."))) == (
        "It was dredged in 1820. It covers about 300 m².\n\n1 See the minutes.\n\n"
        "The ferry there was built by Ilse Marrow in the following year."
    )


def word_file(body):
    saved = io.BytesIO()
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        xml = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", xml)
    return Upload("f.docx", saved.getvalue())


def test_a_word_file_is_read_without_what_was_deleted():
    body = (
        "<w:p><w:r><w:t>钟</w:t></w:r></w:p><w:p><w:del><w:r><w:delText>Al</w:delText></w:r></w:del>"
        "<w:r><w:t>Wy</w:t></w:r><w:r><w:t>n cast it.</w:t></w:r></w:p>"
    )
    [passage] = cutting.passages_of(read_document(word_file(body)))
    assert (passage.text, passage.place_at(3).label) == (
        "钟\n\nWyn cast it.",
        "f.docx, paragraph 2",
    )
    with pytest.raises(InputError, match="f.docx is damaged"):
        read_document(word_file("<w:p>"))


def hoard(data, name):
    held = [b"x" * 10**7 for _ in range(30)]
    threading.Event().wait(30 if held else 0)


def spin(data, name):
    while True:
        pass


@pytest.mark.parametrize(("read", "message"), [(hoard, "200 MB of memory"), (spin, "0.3 seconds")])
def test_a_child_is_stopped_at_its_limits(monkeypatch, read, message):
    monkeypatch.setattr(child, "MAX_MEMORY", 2 * 10**8)
    with pytest.raises(InputError, match=message):
        child.read_in_child(read, b"", "f", 0.3 if read is spin else 30)


def test_cancelling_ends_the_child(monkeypatch):
    def cancel():
        raise Cancelled

    monkeypatch.setattr(child, "pause", cancel)
    before = psutil.Process().children()
    with pytest.raises(Cancelled):
        child.read_in_child(spin, b"", "f", 30)
    assert psutil.Process().children() == before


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
def test_an_unreadable_document_is_named_as_such(monkeypatch, content, message):
    monkeypatch.setattr(reading, "read_in_child", lambda read, data, name, _: read(data, name))
    with pytest.raises(InputError, match=f"mine .*{message}"):
        read_document(Upload("mine", content))


def test_scanned_pages_among_others_are_named():
    document = read_document(Upload("f", pdf(printed("Rope."), SCAN, "")))
    assert document.text == "Rope." and document.notices[0].endswith("searched: 2.")


def test_limits(monkeypatch):
    monkeypatch.setattr(reading, "MAX_CHARACTERS", 2)
    with pytest.raises(InputError, match="more than 2 characters"):
        read_document(Upload("f", VILLAGE))
    monkeypatch.setattr(pdf_reading, "MAX_PAGES", 2)
    with pytest.raises(InputError, match="3 pages"):
        pdf_reading.pdf_pages(VILLAGE, "f")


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
    passages = [passage.text for passage in passages_in(text)]
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(len(p) <= cutting.PASSAGE_CHARACTERS and p.endswith(ending) for p in passages)


def test_a_heading_stays_with_its_paragraph_and_lines_are_counted():
    body = "Rope is kept here. " * 15
    text = f"One\r\n\r\n{body}\r\n\r\nTwo\r\n\r\n{body}"
    passages = passages_in(text)
    assert [(p.text[:3], p.label) for p in passages] == [("One", "f, line 1"), ("Two", "f, line 5")]
    assert passages[1].place_at(passages[1].text.index("Rope")).label == "f, line 7"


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
