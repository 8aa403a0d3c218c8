"""What a call probably does, judged by its name and arguments. In doubt, it does nothing."""

import ast
import re
from typing import Literal

from reviews.lint.source import Function, Source, dotted, own_nodes, words

Pausing = Literal["interrupt", "review", "approval"]

_RECORDING = {"reviews.gate.once", "langgraph.func.task"}
_CLOCK = re.compile(
    r"time\.(time|time_ns|monotonic|perf_counter)|(datetime\.)?(datetime|date)\.(now|utcnow|today)"
    r"|(django\.utils\.timezone|arrow|pendulum)\.(now|utcnow)"
)
_RANDOM = re.compile(
    r"uuid\.uuid[1467]|os\.urandom|secrets\.(token_\w+|choice|rand\w+)"
    r"|(numpy\.)?random\.(random|rand\w*|choices?|sample|shuffle|uniform|gauss|getrandbits)"
)
_MODEL_API = re.compile(r".*\.(completions|responses)\.(create|parse)|litellm\.a?completion|ollama\.chat")
_MODEL_METHOD = re.compile(r"a?(invoke|stream|batch|generate|complete)|generate_content|apredict")
_MODEL_MAKER = re.compile(r"\b(Chat[A-Z]\w+|\w*ChatModel|AzureChat\w+|init_chat_model)\b")
_MODEL_WORDS = {"llm", "model", "chain", "gpt", "claude", "gemini"}
_UNORDERED = re.compile(
    r"set|frozenset|os\.(listdir|scandir)|glob\.i?glob"
    r"|.*\.(iterdir|r?glob|as_completed|union|intersection|difference)"
)

_VERBS = {"send", "notify", "charge", "pay", "refund", "transfer", "wire", "publish", "deploy", "purchase"}
_VERBS_WITH_OBJECT = _VERBS | {"create", "insert", "post", "place", "submit", "book", "issue", "make"}
_VERBS_WITH_OBJECT |= {"execute", "process", "append", "email"}
_OBJECTS = {"payment", "charge", "refund", "transfer", "money", "funds", "order", "trade", "purchase"}
_OBJECTS |= {"invoice", "ticket", "issue", "booking", "flight", "hotel", "sms", "slack", "tweet", "webhook"}
_PEOPLE = {"customer", "user", "manager", "approver", "reviewer", "team", "vendor"}
_OBJECTS |= _PEOPLE
# These build a value in memory about as often as they store one.
_AMBIGUOUS = {"email", "mail", "notification", "alert", "record", "row", "post", "article", "comment", "card"}
_PROGRESS = {"event", "events", "progress", "status", "stream", "ui", "update", "log", "token", "chunk"}
_PROGRESS |= {"typing", "json", "text", "bytes", "heartbeat", "request", "prompt", "query", "llm", "model"}
_PROGRESS |= {"time", "date", "at", "button", "args", "payload", "preview", "summary"}
_METHODS = re.compile(
    r".*\.(sendmail|chat_postMessage|insert_one|insert_many|objects\.a?(bulk_)?create)|stripe\..*\.create"
    r"|(.*\.)?db\.insert"
)
_HTTP_POST = re.compile(r"(.*[._])?(requests|httpx|client|session|http)\.post")
_WRITING_SQL = re.compile(r"\binsert\s+into\b|\bset\s+(\w+)\s*=\s*\1\s*[-+]", re.I)
_REPEATABLE = re.compile(r"idempoten|upsert|on\s+conflict|on\s+duplicate|not\s+exists|dry_run=True", re.I)
_READING_POST = re.compile(
    r"search|query|graphql|token|embed|completion|chat|preview|quote|valid|check"
    r"|score|lookup|generate|predict|classif|analy[sz]e|extract|translate|rerank",
    re.I,
)


def pausing(call: ast.Call, source: Source) -> Pausing | None:
    name = source.full_name(call.func)
    if re.fullmatch(r"langgraph\.(\w+\.)*interrupt", name) and _is_plain(call.func):
        return "interrupt"
    if name == "reviews.gate.review" and _is_plain(call.func):
        return "review"
    # Neither imported by name nor defined here, so it came with a star.
    if name == "interrupt" and _is_plain(call.func) and call.args and not source.resolve(call.func):
        return "interrupt"
    return None


def _is_plain(callee: ast.expr) -> bool:
    return isinstance(callee, ast.Name) or (isinstance(callee, ast.Attribute) and _is_plain(callee.value))


def is_recorded(function: Function) -> bool:
    """Whether a repeated call returns the first one's result."""
    names = {function.source.full_name(each) for each in function.decorators}
    return bool(names & _RECORDING)


def is_keyed_by_arguments(function: Function) -> bool:
    """Whether other arguments make another call. A @task is known by its place instead."""
    return any(
        function.source.full_name(each) == "reviews.gate.once"
        and not (isinstance(each, ast.Call) and _has(each, "ignore"))
        for each in function.decorators
    )


def asks_approval(function: Function) -> bool:
    return is_recorded(function) and any(
        keyword.arg == "approval" and ast.unparse(keyword.value) == "True"
        for each in function.decorators
        if isinstance(each, ast.Call)
        for keyword in each.keywords
    )


def is_wrapped(call: ast.Call, source: Source) -> bool:
    """`send = once(mailer.send)`, in place of a decorator."""
    made = source.assigned.get(dotted(call.func))
    return made is not None and source.full_name(made) in _RECORDING


def varying(call: ast.Call, source: Source) -> str | None:
    """What kind of value the call gives, if it is another on each run."""
    name = source.full_name(call.func)
    if _CLOCK.fullmatch(name):
        return "the clock"
    if _RANDOM.fullmatch(name) and "random.seed(" not in source.text:
        return "a random value"
    owner, _, method = dotted(call.func).rpartition(".")
    if _MODEL_API.fullmatch(name) or (method == "create" and "messages" in owner and _has(call, "model")):
        return "a model call"
    if isinstance(call.func, ast.Attribute) and _MODEL_METHOD.fullmatch(method):
        made = source.assigned.get(owner, call.func.value)
        parts = [each for each in ast.walk(made) if isinstance(each, ast.Name | ast.Attribute)]
        if any(_MODEL_MAKER.search(dotted(each)) for each in parts) or _MODEL_WORDS & set(words(owner)):
            return "a model call"
        if _is_built_on(made) and any(_MODEL_WORDS & set(words(dotted(each))) for each in parts):
            return "a model call"
    return "a model call" if name in ("llm", "call_llm", "ask_llm", "call_model") else None


def _is_built_on(made: ast.expr) -> bool:
    """`prompt | llm`, or `llm.bind_tools(...)`."""
    return isinstance(made, ast.BinOp) or dotted(made).endswith((".with_structured_output", ".bind_tools"))


def is_unordered(node: ast.expr, source: Source) -> bool:
    return isinstance(node, ast.Set | ast.SetComp) or (
        isinstance(node, ast.Call) and bool(_UNORDERED.fullmatch(source.full_name(node.func)))
    )


def is_effect(call: ast.Call, caller: Function, callee: Function | None) -> bool:
    if not _looks_like_effect(call, caller.source.full_name(call.func), caller, callee):
        return False
    options = [caller.source.assigned.get(dotted(each.value), each) for each in call.keywords]
    return not any(_REPEATABLE.search(ast.unparse(each)) for each in (call, *options))


def _looks_like_effect(call: ast.Call, name: str, caller: Function, callee: Function | None) -> bool:
    owner, _, method = name.rpartition(".")
    if _METHODS.fullmatch(name) or (name.endswith("messages.create") and _has(call, "to")):
        return True
    if _HTTP_POST.fullmatch(name):
        return not (call.args and _READING_POST.search(ast.unparse(call.args[0])))
    if method in ("execute", "executemany") and call.args:
        return bool(_WRITING_SQL.search(ast.unparse(call.args[0])))
    if method == "commit":  # What was only added is rolled back by the pause.
        added = (f"{dotted(call).rpartition('.')[0]}.{verb}" for verb in ("add", "add_all"))
        return any(caller.calls(each, before=call) for each in added)
    if method == "open":
        modes = [*call.args[0 if owner else 1 :][:1], *(k.value for k in call.keywords if k.arg == "mode")]
        return any(re.fullmatch(r"'a[bt+]*'", ast.unparse(mode)) for mode in modes)
    if method == "append":
        shared = owner in caller.source.assigned and owner not in caller.local_names
        return shared and bool({"sent", "outbox", "payments", "charges"} & set(words(owner)))
    if ast.unparse(call).endswith((".send(None)", ".notify()", ".notify_all()")):
        return False  # A generator, or a threading.Condition.
    if method in ("invoke", "ainvoke", "delay", "apply_async"):
        owner, _, method = owner.rpartition(".")
    if method.lstrip("_")[:1].isupper() or {"chat", "llm", "model", "ws", "websocket"} & set(words(owner)):
        return False
    return _names_effect(words(method)) and not (callee and _is_harmless(callee))


def _names_effect(parts: list[str]) -> bool:
    parts = [part for part in parts if part not in ("async", "sync", "tool")]
    if not parts:
        return False
    verb, last = parts[0], parts[-1]
    if _PROGRESS & set(parts[1:]):
        return verb == "send" and (last in ("email", "mail", "sms") or "approval" in parts)
    if verb in ("send", "notify") or (len(parts) == 1 and verb in _VERBS):
        return True
    objects = _OBJECTS if verb in ("create", "make", "process", "append") else _OBJECTS | _AMBIGUOUS
    objects = objects - _PEOPLE if verb in ("make", "process", "append") else objects
    return len(parts) > 1 and verb in _VERBS_WITH_OBJECT and bool({last, last.removesuffix("s")} & objects)


def _is_harmless(function: Function) -> bool:
    """Its body shows that it only builds a value, or that it is meant to be repeated."""
    nodes = list(own_nodes(function.node))
    acts = any(
        (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call | ast.Await))
        or isinstance(node, ast.AugAssign | ast.Pass)
        or (isinstance(node, ast.Return) and "." in dotted(node.value or node) and _is_call(node.value))
        for node in nodes
    )
    builds = any(isinstance(node, ast.Return) and node.value for node in nodes) and not acts
    return builds or bool(_REPEATABLE.search(ast.unparse(function.node)))


def _is_call(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Call | ast.Await)


def _has(call: ast.Call, keyword: str) -> bool:
    return any(each.arg == keyword for each in call.keywords)
