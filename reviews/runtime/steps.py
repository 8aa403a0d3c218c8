"""The rows that one checkpoint's tasks have written, by task."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from xxhash import xxh3_64_hexdigest, xxh3_128_hexdigest

from reviews.payloads.values import Value
from reviews.runtime.reader import Reader, Unreadable

INTERRUPT, RESUME, ERROR, RETURN = "__interrupt__", "__resume__", "__error__", "__return__"
HANDLED = "__error_source_node__"  # beside an error that went to the node's error handler
NO_TASK = "00000000-0000-0000-0000-000000000000"
PULL, PUSH = "~__pregel_pull, ", "~__pregel_push, "

HANDLER = ", node_error_handler"  # in a handler's path, after that of the task that failed

# Task id, task path, channel, type, blob and age, which counts the transactions since the row was written.
Write = tuple[str, str, str, str, bytes, int]


def interrupt_id(task_namespace: str, answers: int) -> str:
    """The id that LangGraph gives a task's question when the task has this many answers."""
    return xxh3_128_hexdigest((f"{task_namespace}|{answers}" if answers else task_namespace).encode())


@dataclass(slots=True)
class Task:
    id: str
    path: str
    name: str = ""
    namespace: str = ""  # empty for a functional-API call, whose name is stored nowhere
    interrupts: list[dict[str, Value]] = field(default_factory=list)
    answers: list[Value] = field(default_factory=list)
    stamp: str = ""
    size: int = 0
    ages: dict[str, int] = field(default_factory=dict)  # by channel
    done: bool = False
    unreadable: str = ""

    @property
    def raised(self) -> bool:
        """An error's row stays when the task runs again, so one from before its question does not count."""
        return ERROR in self.ages and self.ages[ERROR] <= self.ages.get(INTERRUPT, self.ages[ERROR])

    @property
    def is_call(self) -> bool:
        return self.path.startswith(f"{PUSH}~")


@dataclass(slots=True)
class Step:
    namespace: str
    checkpoint_id: str
    is_head: bool
    written_at: datetime
    age: int
    tasks: dict[str, Task] = field(default_factory=dict)
    bare_answers: list[Value] = field(default_factory=list)  # from Command(resume=value), with no id

    def read(self, writes: Iterable[Write], sends: tuple[str, bytes] | None, reader: Reader) -> None:
        for task_id, path, channel, kind, blob, age in writes:
            task = self.tasks.get(task_id) or self.tasks.setdefault(task_id, Task(task_id, path))
            task.path, task.ages[channel] = task.path or path, age  # A row written from outside has no path.
            try:
                _note(task, channel, kind, blob, reader)
            except Unreadable as error:
                task.unreadable = str(error)
        if bare := self.tasks.pop(NO_TASK, None):
            self.bare_answers = bare.answers
        self._name_tasks(_sent_to(sends, reader))

    def _name_tasks(self, sent_to: list[str]) -> None:
        prefix = f"{self.namespace}|" if self.namespace else ""
        for task in self.tasks.values():
            if PULL in task.path:
                task.name = task.path.partition(PULL)[2].partition(HANDLER)[0]
                if task.is_call:
                    task.name = task.name.partition(", ")[0]
            elif (index := task.path.rpartition(PUSH)[2][:10]).isdigit() and int(index) < len(sent_to):
                task.name = sent_to[int(index)]
            if task.name and not task.is_call:
                task.namespace = f"{prefix}{task.name}:{task.id}"
        for failed in self.tasks.values():
            if handler := self.handler_of(failed):
                names = f"__error_handler__{failed.name}", "__default_error_handler__"
                own, default = (f"{failed.namespace}|{name}:{handler.id}" for name in names)
                ids = {interrupt_id(default, slot) for slot in range(len(handler.answers) + 1)}
                handler.namespace = default if any(i["id"] in ids for i in handler.interrupts) else own

    def callers_of(self, task: Task) -> list[Task]:
        """The tasks of this step that a functional-API call, or an error handler, runs under."""
        others = self.tasks.values() if task.is_call or HANDLER in task.path else ()
        return [other for other in others if f"{other.path}, " in task.path]

    def handler_of(self, failed: Task) -> Task | None:
        """Its error handler, once that has written something."""
        others = self.tasks.values() if HANDLED in failed.ages else ()
        return next((task for task in others if task.path.startswith(failed.path + HANDLER)), None)


def _note(task: Task, channel: str, kind: str, blob: bytes, reader: Reader) -> None:
    if channel == INTERRUPT:
        task.stamp, task.size = xxh3_64_hexdigest(blob), len(blob)
        task.interrupts = _listed(reader.loads_typed((kind, blob)))
        if not all(isinstance(found, dict) and type(found.get("id")) is str for found in task.interrupts):
            task.interrupts = []
            raise Unreadable("It was written by a LangGraph too old to give interrupts an id.")
    elif channel == RESUME:
        answers = reader.loads_typed((kind, blob))
        task.answers = [answers] if task.id == NO_TASK else _listed(answers)
    elif channel != ERROR:
        task.done = True


def _listed(value: Value) -> list[Value]:
    return value if isinstance(value, list) else [value]


def _sent_to(sends: tuple[str, bytes] | None, reader: Reader) -> list[str]:
    try:
        return [send[0] for send in reader.loads_typed(sends)] if sends else []
    except Unreadable:
        return []
