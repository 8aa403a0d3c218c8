"""The one side effect of every sample graph: a row in the ledger that /demo/ shows."""

from collections.abc import Sequence

from langgraph.config import get_config

from console.demo import records


def record(summary: str, details: object, approvers: Sequence[str] = ()) -> None:
    """Where a format sends no names, the approver is in the run's metadata."""
    config = get_config()
    names = approvers or [config["metadata"]["approver"]]
    records.add_effect(config["configurable"]["thread_id"], summary, details, names)
