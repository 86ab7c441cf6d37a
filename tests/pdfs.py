"""Small PDFs, written out by hand."""

SCAN = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q"
_LOCK = f"<< /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>"


def printed(*lines):
    """A page with these lines of text."""
    return "BT /F 11 Tf 14 TL 50 750 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"


def placed(*pieces):
    """A page with each text at its (x, y), drawn in the order given."""
    return " ".join(f"BT /F 11 Tf {x} {y} Td ({text}) Tj ET" for x, y, text in pieces)


def pdf(*pages, locked=False):
    kids = " ".join(f"{5 + 2 * i} 0 R" for i in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 600 800] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        _LOCK,
    ]
    for content in pages:
        resources = "/Resources << /Font << /F 3 0 R >> >>"
        objects.append(
            f"<< /Type /Page /Parent 2 0 R {resources} /Contents {len(objects) + 2} 0 R >>"
        )
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    text = "%PDF-1.4\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    lock = "/Encrypt 4 0 R /ID [<00> <00>]" if locked else ""
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {lock} >>"
    return f"{text}{table}{trailer}\nstartxref\n{len(text)}\n%%EOF\n".encode("latin-1")


VILLAGE = pdf(
    printed("The orchard grows pears and plums. It was planted by monks in 1712."),
    printed(
        "The Water",
        "The lighthouse stands on the northern rock, above the old har-",
        "bour wall. The lighthouse was repaired by Orla Venn in 1931.",
    ),
    printed("The school has two rooms. Its roof was repaired after a storm."),
)
