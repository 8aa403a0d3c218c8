"""A broker's invoices: read three scans, and review each one in parallel, with evidence for every field."""

from datetime import date, timedelta
from decimal import Decimal
from random import Random
from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Send

from console.demo.agents import world
from console.demo.samples import SUPPLIERS
from console.demo.scans import crop
from reviews.gate import review
from reviews.gate.reviewing import Evidence


class Reading(TypedDict):
    fields: dict[str, Any]
    evidence: dict[str, Evidence]


class Batch(TypedDict, total=False):
    pages: list[int]
    readings: list[Reading]


def read(page: int) -> Reading:
    """Stands in for OCR and a model. On each batch's first page, a stain turns a 3 into an 8."""
    chance, supplier = Random(page), SUPPLIERS[page % len(SUPPLIERS)]
    number = f"{''.join(word[0] for word in supplier.split())}-{20931 + 4 * page}"
    issued = date.today() - timedelta(days=chance.randint(3, 20))
    total = Decimal(chance.randrange(20_000, 900_000, 10)).scaleb(-2)
    fields = {"invoice_no": number, "supplier": supplier, "issued": issued, "total": total}
    printed = (number, f"{supplier} Ltd", f"{issued:%d %b %Y}", f"{total:,}")
    evidence = {
        name: Evidence(confidence=chance.randint(93, 99) / 100, crop=crop(text, page), ocr=text)
        for name, text in zip(fields, printed, strict=True)
    }
    if page % 3 == 0:
        true = Decimal("1234.50") + 100 * (page % 21)
        fields["total"] = misread = true + 50
        stained = crop(f"{true:,}", page, stained=True)
        evidence["total"] = Evidence(confidence=0.61, crop=stained, ocr=f"{misread:,}"[:-1] + "O")
    return Reading(
        fields=fields | {"currency": "EUR", "document": f"scan-{page + 1:04}.pdf"}, evidence=evidence
    )


def extract(state: Batch) -> Batch:
    return {"readings": [read(page) for page in state["pages"]]}


def fan_out(state: Batch) -> list[Send]:
    return [Send("review_extraction", reading) for reading in state["readings"]]


def review_extraction(state: Reading) -> None:
    decision = review(
        "file_invoice",
        state["fields"],
        evidence=state["evidence"],
        editable=list(state["evidence"]),
        preview="Invoice {invoice_no} will be filed.",
    )
    if decision:
        invoice = decision.payload
        summary = "Filed invoice {invoice_no} for {total} {currency}.".format_map(invoice)
        world.record(summary, invoice, decision.approvers)


builder = StateGraph(Batch).add_node(extract).add_node(review_extraction).add_edge(START, "extract")
graph = builder.add_conditional_edges("extract", fan_out, ["review_extraction"]).compile()
