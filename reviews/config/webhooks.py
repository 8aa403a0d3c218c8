"""The [webhooks.NAME] tables. They name the variables that hold secrets, and hold none themselves."""

import re
from typing import Annotated, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

EventKind = Literal[
    "opened",
    "revised",
    "signed",
    "decided",
    "delivered",
    "failed",
    "in_doubt",
    "withdrawn",
    "ended",
    "reminded",
    "escalated",
    "assigned",
]
FOR_A_CHANNEL = ("opened", "signed", "failed", "in_doubt", "ended", "reminded", "escalated")


def web_address(text: str) -> str:
    """The error does not quote the address, which may be a secret."""
    try:
        url = urlsplit(text := text.strip())
        fits = url.scheme in ("http", "https") and url.hostname and url.port != 0 and "@" not in url.netloc
    except ValueError:
        fits = False
    if not fits or not re.fullmatch(r"[!-~]+", text):
        raise ValueError("write it as https://host/path, in ASCII, with no user name or password")
    return text


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or name.startswith("whsec_"):
        raise ValueError("give the name of an environment variable here, and put the value in that variable")
    return name


Variable = Annotated[str, AfterValidator(_variable)]


class Webhook(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    url: Annotated[str, AfterValidator(web_address)] | None = None
    url_env: Variable | None = None
    secret_env: Variable | None = None
    form: Literal["standard", "slack"] = "standard"
    events: tuple[EventKind, ...] = ()
    graphs: tuple[str, ...] = ()

    @property
    def kinds(self) -> tuple[str, ...]:
        return self.events or (FOR_A_CHANNEL if self.form == "slack" else get_args(EventKind))

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.form == "slack" and not self.url_env:
            raise ValueError("a Slack address is a secret, so name the variable that holds it in url_env")
        if bool(self.url) == bool(self.url_env):
            raise ValueError("give either url or url_env")
        if self.form == "standard" and not self.secret_env:
            raise ValueError("secret_env must name the variable that holds the signing secret")
        return self
