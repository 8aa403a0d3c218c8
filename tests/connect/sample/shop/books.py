"""Where the sample graphs note what they do."""

import pickle
from pathlib import Path

from langgraph.config import get_config


def note(value):
    thread_id = get_config()["configurable"]["thread_id"]
    with (Path(__file__).parent / f"{thread_id.replace('/', '-')}.notes").open("ab") as notes:
        pickle.dump(value, notes)
