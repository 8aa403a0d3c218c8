"""The rows that one checkpoint's tasks have written, by task."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from xxhash import xxh3_64_hexdigest, xxh3_128_hexdigest

from reviews.payloads.values import Value
from reviews.runtime.reader import Reader, Unreadable

INTERRUPT, RESUME, ERROR = "__interrupt__", "__resume__", "__error__"
NO_TASK = "00000000-0000-0000-0000-000000000000"
PULL, PUSH = "~__pregel_pull, ", "~__pregel_push, "

Write = tuple[str, str, str, str, bytes]  # task id, task path, channel, type, blob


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
    raised: bool = False
    done: bool = False
    unreadable: str = ""

    @property
    def is_call(self) -> bool:
        return self.path.startswith(f"{PUSH}~")


@dataclass(slots=True)
class Step:
    namespace: str
    checkpoint_id: str
    is_head: bool
    tasks: dict[str, Task] = field(default_factory=dict)
    bare_answers: list[Value] = field(default_factory=list)  # from Command(resume=value), with no id

    def read(self, writes: Iterable[Write], sends: tuple[str, bytes] | None, reader: Reader) -> None:
        for task_id, path, channel, kind, blob in writes:
            task = self.tasks.get(task_id) or self.tasks.setdefault(task_id, Task(task_id, path))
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
                task.name = task.path.partition(PULL)[2]
                if task.is_call:
                    task.name = task.name.partition(", ")[0]
            elif (index := task.path.rpartition(PUSH)[2][:10]).isdigit() and int(index) < len(sent_to):
                task.name = sent_to[int(index)]
            if task.name and not task.is_call:
                task.namespace = f"{prefix}{task.name}:{task.id}"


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
    elif channel == ERROR:
        task.raised = True
    else:
        task.done = True


def _listed(value: Value) -> list[Value]:
    return value if isinstance(value, list) else [value]


def _sent_to(sends: tuple[str, bytes] | None, reader: Reader) -> list[str]:
    try:
        return [send[0] for send in reader.loads_typed(sends)] if sends else []
    except Unreadable:
        return []
