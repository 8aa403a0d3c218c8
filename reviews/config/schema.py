"""What pausedesk.toml may say."""

from collections.abc import Iterable
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationInfo,
    field_validator,
)
from xxhash import xxh3_64_hexdigest

from reviews.config.durations import Duration
from reviews.config.webhooks import Webhook
from reviews.payloads.specs import FormatSpec, SignatureRule, Templates


def reference(text: str) -> str:
    location, _, name = text.strip().rpartition(":")
    if not location or not all(part.isidentifier() for part in name.split(".")):
        raise ValueError(f'{text!r} must be written "file.py:name" or "package.module:name"')
    return text.strip()


Reference = Annotated[str, AfterValidator(reference)]
Span = Annotated[Duration, Field(gt=timedelta(0))]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Rules(Table):
    """The keys that a node or an action may override."""

    format: FormatSpec | None = None
    acts_on_payload: bool = False
    may_differ: tuple[str, ...] = ()
    preview: str | None = None
    button: str | None = None
    reject_button: str | None = None
    signatures: tuple[SignatureRule, ...] = ()
    bulk_approve: bool = False
    stale_after: Span = timedelta(hours=24)
    expire_after: Span | None = None

    @field_validator("preview", "button", "reject_button")
    @classmethod
    def _is_well_formed(cls, template: str | None) -> str | None:
        return Templates._is_well_formed(template)

    @property
    def safeguards(self) -> set[str]:
        """The keys of this table that it would be unsafe to skip."""
        strict = {key for key in ("format", "signatures", "expire_after") if getattr(self, key)}
        loose = self.model_fields_set & {"acts_on_payload", "may_differ", "bulk_approve"}
        return strict | {key for key in loose if not getattr(self, key)}

    @property
    def templates(self) -> Templates:
        return Templates(preview=self.preview, button=self.button, reject_button=self.reject_button)


class GraphConfig(Rules):
    path: Reference
    thread_prefix: str = ""
    metadata: dict[str, str | int | bool] = {}
    reviewers: tuple[str, ...] = ()
    escalate_to: str = ""
    idempotent: bool = False
    breakpoints: bool = False
    show_state: bool = False
    notify_values: bool = False
    run_config: Reference | None = None
    mode: Literal["sync", "async"] | None = None
    timeout: Span = timedelta(minutes=15)
    nodes: dict[str, Rules] = {}
    actions: dict[str, Rules] = {}

    @property
    def tables(self) -> tuple[Rules, ...]:
        """The graph's own rules, and each node's and action's."""
        return (self, *self.nodes.values(), *self.actions.values())

    def rules(self, nodes: Iterable[str] = (), action: str | None = None) -> Rules:
        """The graph's rules, overridden by each node from the outermost in, then by the action."""
        layers = [*(self.nodes.get(node) for node in nodes), self.actions.get(action or "")]
        overrides = {key: getattr(layer, key) for layer in layers if layer for key in layer.model_fields_set}
        return self.model_copy(update=overrides) if overrides else self


class Config(Table):
    env: str | dict[str, str] | None = None
    django_settings: str = ""
    python_path: tuple[str, ...] = ()
    graphs: dict[str, GraphConfig] = {}
    webhooks: dict[Annotated[str, Field(min_length=1)], Webhook] = {}

    _root: Path = PrivateAttr(default_factory=Path.cwd)

    @field_validator("graphs")
    @classmethod
    def _have_names(cls, graphs: dict[str, GraphConfig]) -> dict[str, GraphConfig]:
        if any(not name or "\0" in name for name in graphs):
            raise ValueError("a graph's name cannot be empty, or hold a NUL")
        return graphs

    @field_validator("webhooks")
    @classmethod
    def _follow_known_graphs(cls, hooks: dict[str, Webhook], info: ValidationInfo) -> dict[str, Webhook]:
        for name, hook in hooks.items():
            if unknown := set(hook.graphs).difference(info.data.get("graphs", hook.graphs)):
                raise ValueError(f"{name} follows the graph {min(unknown)}, which is not in this file")
        return hooks

    @property
    def root(self) -> Path:
        """The folder that relative paths start from."""
        return self._root

    @property
    def env_file(self) -> Path:
        return self.locate(self.env if isinstance(self.env, str) else ".env")

    @property
    def import_folders(self) -> list[Path]:
        return list(dict.fromkeys(self.locate(folder) for folder in (*self.python_path, ".")))

    def locate(self, path: str) -> Path:
        """A path of this file, which may have been written on Windows."""
        return (self.root / path.replace("\\", "/")).resolve()

    @cached_property
    def stamps(self) -> dict[str, str]:
        """For each graph, a text that changes when its keys do."""
        return {name: xxh3_64_hexdigest(repr(graph).encode()) for name, graph in self.graphs.items()}

    def rules(self, graph: str, nodes: Iterable[str] = (), action: str | None = None) -> Rules:
        return self.graphs[graph].rules(nodes, action) if graph in self.graphs else Rules()
