"""pausedesk.toml and database URLs, as people type them."""

import os
from datetime import timedelta
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from psycopg.conninfo import conninfo_to_dict

from reviews.config import environment, file
from reviews.config.durations import parse_duration
from reviews.config.errors import ConfigError
from reviews.config.urls import DEFAULTS, conninfo

GRAPH = '[graphs.pay]\npath = "pay.py:graph"\n'
PLACE = {"user": "u", "password": "p", "host": "db.example.com", "dbname": "agents"}


def load(directory, text):
    (directory / "pausedesk.toml").write_bytes(text.encode() if isinstance(text, str) else text)
    return file.load(directory / "pausedesk.toml")


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert load(tmp_path, "\ufeff" + GRAPH.replace("\n", "\r\n")) == load(tmp_path, GRAPH)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GRAPH + 'fromat = "bool"', "graphs.pay.fromat is not a known key. Did you mean format?"),
        (GRAPH + 'format = "boolean"', 'graphs.pay.format: a format is "verdict"'),
        (GRAPH + 'format = "..."', 'graphs.pay.format: a format is "verdict"'),
        (
            GRAPH + "format = { aprove = 1 }",
            "graphs.pay.format.aprove is not a known key. Did you mean approve?",
        ),
        (GRAPH + 'format = { function = "f.py:f" }', "graphs.pay.format.verdicts is missing."),
        (GRAPH + 'format = { verdicts = ["approve"] }', "graphs.pay.format.function is missing."),
        (GRAPH + 'format = { function = "f.py:f", verdicts = ["ok"] }', "graphs.pay.format.verdicts[0]: "),
        (GRAPH + 'reviewers = "brokers"', "graphs.pay.reviewers must be a list"),
        (GRAPH + 'env = ".env"', "graphs.pay.env is not a known key. It belongs at the top"),
        (GRAPH + "stale_after = 24", "graphs.pay.stale_after: 24 is not a length of time"),
        (GRAPH + 'expire_after = "3M"', "graphs.pay.expire_after: '3M' could be minutes or months"),
        (GRAPH + 'expire_after = "0h"', "graphs.pay.expire_after must be more than zero."),
        (GRAPH + 'preview = "Pay {amount"', "graphs.pay.preview: a brace is unmatched"),
        (GRAPH + 'signatures = [{ count = "2" }]', "graphs.pay.signatures[0].count must be a whole number"),
        (GRAPH + "[graphs.pay.nodes.'a.b']\nidempotent = true", 'graphs.pay.nodes."a.b".idempotent is not a'),
        (GRAPH + "[graphs.pay.node.ask]", "graphs.pay.node is not a known key. Did you mean nodes?"),
        (GRAPH + "format = “bool”", "The line starts with format. It holds the character U+201C"),
        (GRAPH + "format = bool", "(at line 3, column 10). The line starts with format."),
        ('[graphs.pay]\npath = "src\\pay.py:graph"', "Write / in a path"),
        ('[graphs.pay.v2]\npath = "pay.py:graph"', 'a name with a dot in it [graphs."my.name"]'),
        ('[graphs]\npay = "pay.py:graph"', "graphs.pay must be a table: put its keys under [graphs.NAME]."),
        ('[[graphs]]\npath = "pay.py:graph"', "graphs must be a table: put its keys under [graphs.NAME]."),
        ('[graphs.pay]\npath = "pay.py"', "graphs.pay.path: 'pay.py' must be written"),
        ('[graphs.""]\npath = "pay.py:graph"', "graphs: a graph's name cannot be empty"),
        ("[env]\nPORT = 80", "env.PORT must be text"),
        (GRAPH.encode("utf-16"), "the file is not UTF-8 text"),
    ],
)
def test_a_refusal_names_the_file_the_key_and_the_cause(tmp_path, text, message):
    with pytest.raises(ConfigError) as refusal:
        load(tmp_path, text)

    assert all(line.startswith(f"{tmp_path}/pausedesk.toml: ") for line in str(refusal.value).splitlines())
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "text", ["90m", "1.5h", " 1H 30min", "1h30m", "1 hour, 30 minutes", "1 hr and 30 mins"]
)
def test_a_length_of_time_is_read_as_people_write_it(text):
    assert parse_duration(text) == timedelta(minutes=90)


@pytest.mark.parametrize("text", ["", "90", "1,5h", "1.000h", "1 000h", "-1h", "1 month", "1:30", "1h 30"])
def test_an_unclear_length_of_time_is_refused(text):
    with pytest.raises(ValueError, match="is not a length of time"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("url", "more"),
    [
        ("postgres://u:p@db.example.com/agents", {}),
        (' "postgresql+psycopg://u:p@db.example.com/agents"\n', {}),
        ("host=db.example.com user=u password=p dbname=agents", {}),
        ("jdbc:postgresql://db.example.com/agents?user=u&password=p&ssl=true", {"sslmode": "require"}),
        ("postgresql+asyncpg://u:p@db.example.com/agents?ssl=verify-full", {"sslmode": "verify-full"}),
        ("postgresql://u:p@db.example.com:6543/agents?pgbouncer=true&schema=public", {"port": "6543"}),
        ("postgresql://u:p@db.example.com/agents?sslmode=require&", {"sslmode": "require"}),
        ("postgresql://u:p@db.example.com/agents?schema=ai", {"options": '-c search_path="ai"'}),
        ("postgresql://u:p@db.example.com/agents?options=-csearch_path=ai", {"options": "-csearch_path=ai"}),
        (
            "postgresql://u:p@db.example.com/agents?options=-c+search_path%3Dai",
            {"options": "-c search_path=ai"},
        ),
        (
            "postgresql://u:p?#@db.example.com/agents?connect_timeout=9",
            {"password": "p?#", "connect_timeout": "9"},
        ),
        ("postgresql://u:p@/agents?host=/run/postgresql", {"host": "/run/postgresql"}),
        ("postgresql://u:p@%2Frun%2Fpostgresql/agents", {"host": "/run/postgresql"}),
        ("postgresql://u:p@[::1]/agents", {"host": "::1"}),
    ],
)
def test_a_database_url_is_read_as_its_client_reads_it(url, more):
    assert conninfo_to_dict(conninfo(url)) == DEFAULTS | PLACE | more


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("sqlite:///hunter2.db", "it starts with sqlite://"),
        ("postgresql://u:hunter2@db/agents?sslmod=require", "no parameter named sslmod"),
        ("postgresql://u:hunter2%@db/agents", "could not be read"),
        ("postgresql://u:x@hunter2@db/agents", "percent-encode"),
        ("postgresql://u:hunter2/x@db/agents", "percent-encode"),
        ("u:hunter2@db/agents", "could not be read"),
    ],
)
def test_a_refused_url_names_the_cause_and_never_the_password(url, cause):
    with pytest.raises(ConfigError, match=cause) as refusal:
        conninfo(url)

    assert "hunter2" not in str(refusal.value)


@given(st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1))
def test_any_percent_encoded_password_survives(password):
    for url in ("postgres://u:{}@db/agents", "postgres://db/agents?password={}"):
        assert conninfo_to_dict(conninfo(url.format(quote(password, safe=""))))["password"] == password


def test_a_mistyped_variable_is_refused_and_kubernetes_own_are_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {"PAUSEDESK_PORT": "1", "PAUSEDESK_SERVICE_HOST": "desk"})
    assert environment.read().serializer == ""

    (tmp_path / ".env").write_text("PAUSEDESK_SERIALISER=serde.py:serde")
    with pytest.raises(ConfigError, match=r"SERIALISER is not a known .* mean PAUSEDESK_SERIALIZER\?"):
        environment.read()
