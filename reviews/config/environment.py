"""The PAUSEDESK_* variables."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Environment(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PAUSEDESK_", env_file=".env", env_ignore_empty=True, extra="ignore"
    )

    checkpoints_url: str = Field("", repr=False)
    database_url: str = Field("", repr=False)
    serializer: str = ""
    config: Path | None = None
    home: Path = Field(default_factory=lambda: user_data_path("pausedesk"))
    base_url: str = ""
    secret_key: str = Field("", repr=False)
    email_url: str = Field("", repr=False)
