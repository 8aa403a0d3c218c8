"""One call of a @once function: review it if need be, claim it, run it, record it."""

import asyncio
import time
from collections.abc import Iterator
from inspect import Parameter
from typing import Any
from uuid import UUID

from langgraph.errors import GraphInterrupt

from reviews.gate import ledger
from reviews.gate.asking import ask
from reviews.gate.decorator import Effect
from reviews.gate.envelope import Envelope
from reviews.gate.errors import ArgumentsChanged, GateError, StillRunning
from reviews.gate.ledger import Call, Claim, Recorded
from reviews.gate.rebuilding import has_class
from reviews.gate.replies import alike, is_about
from reviews.gate.scope import author_keys, running, running_key
from reviews.gate.tools import readdress
from reviews.payloads.encoding import digest
from reviews.runtime.answers import Task
from reviews.runtime.reader import plain


class Run:
    def __init__(self, effect: Effect, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._effect, self._args, self._kwargs = effect, args, kwargs
        self._task = Task(f"{effect.action}(), a @once function,")
        arguments = effect.parameters.arguments(args, kwargs)
        self._arguments = {name: self._plain(name, value) for name, value in arguments.items()}
        keys = [*author_keys.get(), effect.key(*args, **kwargs) if effect.key else None]
        # Without defaults, so that a function can gain a parameter and still know its earlier calls.
        given = {name: value for name, value in self._arguments.items() if not self._is_default(name)}
        # A stored format. A call made by another @once function belongs to that one's call.
        identity = [self._task.thread_id, running_key.get(), effect.name, given, plain(keys)]
        self._call = Call(UUID(digest(identity)[:32], version=4), self._task.thread_id, effect.name)
        self._asker = self._task.tool_call_id or str(self._call.key)
        self._classes = {name: type(value).__name__ for name, value in arguments.items() if has_class(value)}

    def run(self) -> Any:
        if self._effect.approval:
            # Returned as it was read: were its row then forgotten, a claim would run it unapproved.
            if not self._is_answered() and (earlier := ledger.recorded(self._call)):
                return self._recorded(earlier)
            self._get_approval()
        delays = self._delays()
        while (found := ledger.begin(self._call)) is None:
            time.sleep(next(delays))
        if isinstance(found, Recorded):
            return self._recorded(found)
        try:
            with running(str(self._call.key)):
                result = self._effect.function(*self._args, **self._kwargs)
        except BaseException as error:
            self._fail(found, error)
            raise
        self._finish(found, result)
        return result

    async def arun(self) -> Any:
        shared = self._task.shared
        if self._effect.approval and (earlier := await self._aget_approval()):
            return self._recorded(earlier)
        done = asyncio.Event()
        shared.running.add(done)
        try:
            return await self._arun()
        finally:
            shared.running.remove(done)
            done.set()

    async def _aget_approval(self) -> Recorded | None:
        """A pause ends the task at once and abandons its other coroutines, so their effects go first."""
        shared, answered = self._task.shared, self._is_answered()
        if self._task.tool_call_id and not answered:
            # The other tools start in no fixed order. Only their progress depends on this, never safety.
            await asyncio.sleep(0.1)
        # First come, first served: a node's answers are matched to its questions by their order.
        async with shared.turn:
            if not answered:
                if earlier := await asyncio.to_thread(ledger.recorded, self._call):
                    return earlier
                while shared.running and not running_key.get():
                    await next(iter(shared.running)).wait()
            self._get_approval()
        return None

    async def _arun(self) -> Any:
        delays = self._delays()
        while (found := await self._abegin()) is None:
            await asyncio.sleep(next(delays))
        if isinstance(found, Recorded):
            return self._recorded(found)
        try:
            with running(str(self._call.key)):
                result = await self._effect.function(*self._args, **self._kwargs)
        except BaseException as error:
            await asyncio.shield(_in_thread(self._fail, found, error))
            raise
        await asyncio.shield(_in_thread(self._finish, found, result))
        return result

    async def _abegin(self) -> Claim | Recorded | None:
        beginning = _in_thread(ledger.begin, self._call)
        try:
            found: Claim | Recorded | None = await asyncio.shield(beginning)
        except asyncio.CancelledError:
            # The function never started, so there is nothing to doubt.
            await asyncio.wait([beginning])
            if not beginning.exception() and isinstance(claim := beginning.result(), Claim):
                await asyncio.shield(_in_thread(claim.withdraw))
            raise
        return found

    def _is_answered(self) -> bool:
        """If so, the answer must be taken even when the call is recorded, or the next question gets it."""
        task = self._task
        return any(
            is_about(answer, self._effect.action, self._arguments)
            and answer.get("verdict_id") not in [*task.shared.verdicts]
            and answer.get("call", self._asker) == self._asker
            for answer in task.answers
        )

    def _get_approval(self) -> None:
        effect, call = self._effect, self._asker
        given = {"action": effect.action, "payload": self._arguments, "editable": False, "call": call}
        approved = ask(self._task, Envelope.model_validate(given | effect.wording), None).payload
        if not alike(approved, self._arguments):
            seen = approved if isinstance(approved, dict) else {}
            changed = [name for name, now in self._arguments.items() if not alike(seen.get(name), now)]
            # Names only: the values may be secret, and errors are logged.
            raise ArgumentsChanged(
                f"{effect.action} was not run: its arguments are not the ones that were approved "
                f"(changed: {', '.join(changed) or 'the list of parameters'})."
            )

    def _delays(self) -> Iterator[float]:
        deadline, delay = time.monotonic() + self._effect.wait, 0.02
        while (left := deadline - time.monotonic()) > 0:
            yield min(delay, left)
            delay = min(delay * 1.5, 0.5)
        raise StillRunning(
            f"{self._call.function} is already running with these arguments in thread "
            f"{self._call.thread_id!r}, and has not finished in {self._effect.wait} s. It was not run again."
        )

    def _is_default(self, name: str) -> bool:
        default = self._effect.parameters.default(name)
        try:
            return default is not Parameter.empty and alike(self._arguments[name], default)
        except (TypeError, ValueError):  # A sentinel, which no checkpoint could hold.
            return False

    def _plain(self, name: str, value: object) -> object:
        try:
            return plain(value)
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"{self._effect.action} was not run: @once cannot compare its argument {name} ({error}). "
                f"If that is no part of the call, as a client is not, write @once(ignore=[{name!r}])."
            ) from None

    def _recorded(self, found: Recorded) -> Any:
        if found.stored is None:
            return None
        result, was_tuple, first_call_id, classes = self._task.serializer.loads_typed(found.stored)
        # Not in the key, where a class that was renamed, or restored as a dict, would repeat the effect.
        for name, kind in self._classes.items():
            if classes.get(name, kind) != kind:
                raise GateError(
                    f"{self._effect.action} was not run: it has run in this thread with the same values, but "
                    f"{name} was a {classes[name]} and is now a {kind}. "
                    "If these are two calls, tell them apart with keyed() or key=."
                )
        if call_id := self._task.tool_call_id:
            readdress(result, first_call_id, call_id)
        return tuple(result) if was_tuple else result

    def _finish(self, claim: Claim, result: object) -> None:
        try:
            # The serializer makes a list of a tuple, and a tool with an artifact must return a tuple.
            stored = self._task.serializer.dumps_typed(
                [result, type(result) is tuple, self._task.tool_call_id, self._classes]
            )
        except Exception as error:
            claim.fail(f"{type(error).__name__} after it ran, as its result could not be stored")
            raise TypeError(
                f"{self._effect.action} ran, but its result cannot be stored ({error}). "
                "Return what a checkpoint can hold, and settle this call as having run."
            ) from error
        claim.finish(stored)

    def _fail(self, claim: Claim, error: BaseException) -> None:
        if isinstance(error, self._effect.not_run_on):
            claim.withdraw()
        else:
            # The class only: a message may quote data that the checkpoints keep encrypted.
            claim.fail(type(error).__name__)
        if isinstance(error, GraphInterrupt):
            raise RuntimeError(
                f"{self._effect.action} called interrupt(), but a @once function must run to its end. "
                "Ask before the call, or use @once(approval=True)."
            ) from None


def _in_thread(function: Any, *args: object) -> asyncio.Future[Any]:
    """A future, not a task: a closing event loop cancels its tasks, but lets its threads finish."""
    return asyncio.get_running_loop().run_in_executor(None, function, *args)
