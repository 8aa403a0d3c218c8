"""The demo's stand-in for the outside world: a ledger of what the agents did, and a mailbox."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

import psycopg
from psycopg.rows import class_row

Row = TypeVar("Row")

PAGE = 25
TABLES = """
    CREATE TABLE IF NOT EXISTS demo_ledger (
        id bigserial PRIMARY KEY, at timestamptz NOT NULL DEFAULT now(),
        thread_id text NOT NULL, summary text NOT NULL, details text NOT NULL, approvers text[] NOT NULL
    );
    CREATE TABLE IF NOT EXISTS demo_mails (
        id bigserial PRIMARY KEY, at timestamptz NOT NULL DEFAULT now(),
        recipients text[] NOT NULL, subject text NOT NULL, body text NOT NULL, origin text NOT NULL
    );
    CREATE TABLE IF NOT EXISTS demo_counters (name text PRIMARY KEY, count integer NOT NULL DEFAULT 0);
"""


@dataclass(frozen=True)
class Effect:
    id: int
    at: datetime
    thread_id: str
    summary: str
    details: str
    approvers: list[str]


@dataclass(frozen=True)
class Mail:
    id: int
    at: datetime
    recipients: list[str]
    subject: str
    body: str
    origin: str  # the site's address in its links; a later run may listen on another port


def url() -> str:
    return os.environ["PAUSEDESK_CHECKPOINTS_URL"]


def connect() -> psycopg.Connection[Any]:
    return psycopg.connect(url(), autocommit=True)


def set_up() -> None:
    with connect() as connection:
        connection.execute(TABLES)


def count(name: str) -> int:
    """How many times this name was counted before."""
    query = """
        INSERT INTO demo_counters AS c (name) VALUES (%s)
        ON CONFLICT (name) DO UPDATE SET count = c.count + 1 RETURNING count
    """
    with connect() as connection:
        return int(connection.execute(query, [name]).fetchall()[0][0])


def add_effect(thread_id: str, summary: str, details: object, approvers: Iterable[str]) -> None:
    text = json.dumps(details, indent=2, ensure_ascii=False, default=str)
    query = "INSERT INTO demo_ledger (thread_id, summary, details, approvers) VALUES (%s, %s, %s, %s)"
    with connect() as connection:
        connection.execute(query, [thread_id, summary, text, list(approvers)])


def add_mail(recipients: list[str], subject: str, body: str, origin: str) -> None:
    query = "INSERT INTO demo_mails (recipients, subject, body, origin) VALUES (%s, %s, %s, %s)"
    with connect() as connection:
        connection.execute(query, [recipients, subject, body, origin])


def effects(before: int | None = None) -> list[Effect]:
    return _newest("demo_ledger", Effect, before)


def mails(before: int | None = None) -> list[Mail]:
    return _newest("demo_mails", Mail, before)


def _newest(table: str, kind: type[Row], before: int | None) -> list[Row]:
    """A page, and one row more if there is another page."""
    query = f"SELECT * FROM {table} WHERE id < %s ORDER BY id DESC LIMIT {PAGE + 1}"
    with connect() as connection:
        return connection.cursor(row_factory=class_row(kind)).execute(query, [before or 2**62]).fetchall()
