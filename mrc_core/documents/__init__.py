"""Questions about documents: files are cut into passages, and a few of those are picked to be read.

collection = Collection([read_document("report.pdf"), read_document("notes.txt")])
stages = collection.retrieve(question)
prediction = reader.predict(question, stages.passages)
stages.answered(prediction).passage.label    # "report.pdf, page 3"
"""

from mrc_core.documents.cutting import Passage, Place
from mrc_core.documents.reading import Document, read_document
from mrc_core.documents.retrieval import Collection, Hit, Stages

__all__ = ["Collection", "Document", "Hit", "Passage", "Place", "Stages", "read_document"]
