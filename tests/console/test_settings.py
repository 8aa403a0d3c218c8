import json
import logging
from urllib.parse import quote

import pytest
from django.contrib.auth.tokens import default_token_generator
from hypothesis import given
from hypothesis import strategies as st

from console import logs, secret_key, smtp
from console.database.address import django_database
from reviews.config import environment
from reviews.config.errors import ConfigError
from reviews.models import SecretKey
from reviews.workflow.accounts.password_tokens import PasswordTokens


@pytest.fixture
def read(monkeypatch, tmp_path):
    def read(**variables):
        monkeypatch.chdir(tmp_path)
        for name, value in variables.items():
            monkeypatch.setenv(f"PAUSEDESK_{name.upper()}", value)
        return environment.read()

    return read


@pytest.mark.parametrize("typed", ["https://desk.example.com/", " HTTPS://Desk.Example.com:443 "])
def test_the_base_url_becomes_an_origin_as_browsers_send_it(read, typed):
    env = read(base_url=typed)
    assert (env.base_url, env.proxy_count) == ("https://desk.example.com", 1)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("base_url", "desk.example.com"),
        ("base_url", "https://example.com/desk"),
        ("oidc_issuer", "http://login.example.com"),
        ("oidc_client_id", "no-issuer"),
        ("proxies", "many"),
    ],
)
def test_a_wrong_variable_is_named(read, name, value):
    with pytest.raises(ConfigError, match=f"PAUSEDESK_{name.upper()}"):
        read(**{name: value})


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1))
def test_any_encoded_password_is_read_back(password):
    credentials = f"me:{quote(password, safe='')}@example.com"
    assert smtp.parse(f"smtp://{credentials}").password == password
    env = environment.Environment(database_url=f"postgresql+psycopg://{credentials}/agents", _env_file=None)
    assert django_database(env)["PASSWORD"] == password


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("smtp://mail.example.com", (25, False, False)),
        ("smtp://me:secret@mail.example.com:587", (587, True, False)),
        ("smtp+tls://mail.example.com", (587, True, False)),
        ("smtps://me:secret@mail.example.com", (465, False, True)),
    ],
)
def test_a_mail_password_is_sent_only_over_tls(url, expected):
    server = smtp.parse(url)
    assert (server.port, server.starttls, server.tls) == expected


@pytest.mark.parametrize("url", ["mail.example.com:25", "http://example.com:25", "smtp://me:a/b@example.com"])
def test_a_wrong_mail_url_is_refused(url):
    with pytest.raises(ConfigError, match="PAUSEDESK_EMAIL_URL"):
        smtp.parse(url)


@pytest.mark.parametrize("password", ["p@hunter2", "hunter2/x", "12/hunter2", "p@hunter2/x"])
def test_an_unencoded_password_is_never_taken_for_a_host(read, password):
    with pytest.raises(ConfigError, match="percent-encode") as refusal:
        django_database(read(database_url=f"postgresql://me:{password}@example.com/agents"))
    assert "hunter2" not in str(refusal.value)


def test_a_site_with_another_key_than_the_last_says_so(db, caplog):
    for key in ("first", "first", "second"):
        secret_key.compare_with_other_sites(key)
    assert caplog.text.count("PAUSEDESK_SECRET_KEY") == 1


def test_a_key_that_is_given_is_never_stored(db):
    secret_key.adopt()
    assert not SecretKey.objects.exists()


def test_a_password_link_cannot_be_worked_out_from_what_the_database_holds(ana, omar):
    tokens = PasswordTokens()
    token = tokens.make_token(ana)
    assert tokens.check_token(ana, token)
    assert not tokens.check_token(omar, token)
    assert not tokens.check_token(ana, default_token_generator.make_token(ana))


@pytest.mark.parametrize("as_json", [True, False])
def test_logs_hold_no_secret_and_no_exception_text(as_json):
    secrets = (
        f"/accounts/password/reset/key/hunter2/ pd_hunter2{'x' * 36} postgresql://me:hunter2@example.com"
    )
    error = ValueError("hunter2")
    fields = {"msg": f"{secrets}\nforged", "exc_info": (ValueError, error, None), "payload": {"a": "hunter2"}}
    line = logs.Formatter(as_json=as_json, verbose=False).format(
        logging.makeLogRecord(fields | {"count": 3, "name": "reviews", "levelname": "ERROR"})
    )
    assert "hunter2" not in line
    assert "\nforged" not in line
    assert "ValueError" in line
    assert json.loads(line)["count"] == 3 if as_json else "count=3" in line
