"""The PAUSEDESK_* variables."""

import os
from itertools import product
from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from dotenv import dotenv_values
from pydantic import Field, HttpUrl, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from reviews.config.errors import ConfigError
from reviews.payloads.names import alike


class Environment(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PAUSEDESK_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        str_strip_whitespace=True,
    )

    checkpoints_url: str = Field(default="", repr=False)
    database_url: str = Field(default="", repr=False)
    serializer: str = ""
    config: Path | None = None
    base_url: str = "http://127.0.0.1:8000"  # never ends in a slash; unless given, `serve` puts in its port
    proxies: int | None = Field(default=None, ge=0)
    secret_key: str = Field(default="", repr=False)
    email_url: str = Field(default="", repr=False)
    email_from: str = ""
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    oidc_issuer: str = ""
    oidc_client_id: str = ""
    oidc_client_secret: str = Field(default="", repr=False)
    oidc_name: str = "single sign-on"
    oidc_scopes: str = "openid email profile"
    oidc_groups_claim: str = ""
    oidc_role_claim: str = ""
    oidc_trust_email: bool = False

    @property
    def database_variable(self) -> str:
        """The variable that says where Pausedesk's own tables are."""
        return "PAUSEDESK_DATABASE_URL" if self.database_url else "PAUSEDESK_CHECKPOINTS_URL"

    @property
    def provider(self) -> str:
        """The identity provider's name, if there is one."""
        return self.oidc_issuer and self.oidc_name

    @property
    def is_https(self) -> bool:
        return self.base_url.startswith("https://")

    @property
    def proxy_count(self) -> int:
        """Pausedesk speaks no TLS, so an https address means that a proxy stands in front."""
        return int(self.is_https) if self.proxies is None else self.proxies

    @field_validator("log_format", "log_level", mode="before")
    @classmethod
    def _any_case(cls, word: str) -> str:
        return word.strip().lower()

    @field_validator("config")
    @classmethod
    def _from_home(cls, path: Path | None) -> Path | None:
        return path and path.expanduser()

    @field_validator("base_url")
    @classmethod
    def _origin(cls, text: str) -> str:
        try:
            url = HttpUrl(text)
        except ValidationError:
            raise ValueError("write it as https://desk.example.com") from None
        if url.path != "/" or url.query or url.fragment or url.username:
            raise ValueError("Pausedesk needs a host of its own, with no path: https://desk.example.com")
        return str(url).removesuffix("/")

    @field_validator("oidc_issuer")
    @classmethod
    def _issuer(cls, text: str) -> str:
        url = urlsplit(text)
        on_loopback = url.scheme == "http" and url.hostname in ("127.0.0.1", "::1", "localhost")
        if text and not (on_loopback or (url.scheme == "https" and url.hostname)):
            raise ValueError("write it as https://login.example.com")
        return text

    @model_validator(mode="after")
    def _oidc_is_whole(self) -> Self:
        if bool(self.oidc_issuer) != bool(self.oidc_client_id):
            raise ValueError("Set both PAUSEDESK_OIDC_ISSUER and PAUSEDESK_OIDC_CLIENT_ID, or neither")
        return self


def read() -> Environment:
    """Read the variables. An error names the variable but never its value, which may be a secret."""
    try:
        _refuse_slips([*os.environ, *dotenv_values(".env", encoding="utf-8-sig")])
        return Environment()
    except ValidationError as error:
        first = error.errors()[0]
        name = "".join(f"PAUSEDESK_{part}: ".upper() for part in first["loc"])
        raise ConfigError(f"{name}{first['msg'].removeprefix('Value error, ')}.") from None
    except UnicodeDecodeError:
        raise ConfigError(".env: the file is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f".env: {error.strerror}.") from None


def _refuse_slips(names: list[str]) -> None:
    """Other names pass: Kubernetes sets PAUSEDESK_PORT and more for a service of that name."""
    given = {name.upper() for name in names if name.upper().startswith("PAUSE")}
    known = {f"PAUSEDESK_{field.upper()}" for field in Environment.model_fields}
    for name, meant in product(sorted(given - known), sorted(known - given)):
        if alike(name, meant):
            raise ConfigError(f"{name} is not a known variable. Did you mean {meant}?")
