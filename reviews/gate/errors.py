"""What the gate raises. These are RuntimeErrors, which LangGraph's default RetryPolicy does not retry."""


class GateError(RuntimeError):
    """The base of the errors below."""


class Rejected(GateError):
    """The reviewer said no, so there is nothing to act on."""

    def __init__(self, message: str, notes: str = "", approvers: tuple[str, ...] = ()) -> None:
        # Not super(): in a tool this class is mixed with one whose constructor takes other arguments.
        RuntimeError.__init__(self, message)
        self.message = message
        self.notes = notes
        self.approvers = approvers


class ArgumentsChanged(GateError):
    """A call was approved with other arguments than it has now. It did not run."""


class InDoubt(GateError):
    """An earlier call started and never finished, so its effect may or may not have happened."""


class StillRunning(GateError):
    """The same call is running elsewhere, and did not finish in the time allowed."""


class NotSetUp(GateError):
    """@once has no database or no table."""
