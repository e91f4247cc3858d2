"""Runs a DBOS workflow of one step on the SQLite file that the argument names, and prints its result."""

import json
import sys
from typing import TypedDict

from dbos import DBOS


class State(TypedDict):
    counter: int
    label: str


@DBOS.step()
def add_one(state: State) -> State:
    return {**state, "counter": state["counter"] + 1}


@DBOS.workflow()
def count(state: State) -> State:
    return add_one(state)


database = f"sqlite:///{sys.argv[1]}"
DBOS(config={"name": "bench", "system_database_url": database, "enable_otlp": False, "log_level": "ERROR"})
DBOS.launch()
try:
    print(json.dumps(count({"counter": 0, "label": "bench"})), flush=True)
finally:
    DBOS.destroy()
