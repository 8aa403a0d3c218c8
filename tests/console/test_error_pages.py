import pytest
from django.db import OperationalError, connection
from django.test import Client

from reviews.workflow.accounts import people


def test_pages_allow_no_inline_script_and_are_not_stored(client, db):
    headers = client.get("/accounts/login/").headers
    assert "script-src 'self';" in headers["Content-Security-Policy"]
    assert "img-src 'self' data:;" in headers["Content-Security-Policy"]
    assert "no-store" in headers["Cache-Control"]


@pytest.mark.parametrize(
    ("method", "path", "options", "status", "words"),
    [
        ("GET", "/nowhere/", {}, 404, "There is nothing at this address"),
        ("GET", "/people/", {}, 403, "Only an admin can do this."),
        ("POST", "/account/", {}, 403, "reload the page and try again"),
        ("GET", "/account/", {"HTTP_HOST": "other.example.com"}, 400, "PAUSEDESK_BASE_URL"),
        ("POST", "/account/", {"CONTENT_LENGTH": str(41 * 2**20)}, 413, "41,943,040 bytes"),
        ("POST", "/accounts/login/", {"CONTENT_LENGTH": "70000"}, 413, "65,536 bytes"),
    ],
)
def test_a_refusal_is_a_page_that_names_the_cause(ana, method, path, options, status, words):
    client = Client(enforce_csrf_checks=True)
    client.force_login(ana)
    response = client.generic(method, path, **options)
    assert response.status_code == status
    assert words in response.text


def test_a_fault_is_a_page_that_tells_nothing_of_it(ana, monkeypatch):
    monkeypatch.setattr(people, "known_groups", lambda: 1 / 0)
    client = Client(raise_request_exception=False)
    client.force_login(ana)
    response = client.get("/account/")
    assert response.status_code == 500
    assert "Something went wrong" in response.text
    assert "division" not in response.text


def test_probes_need_no_sign_in_or_host_and_only_readiness_needs_the_database(client, db):
    def refuse(*arguments):
        raise OperationalError

    assert client.get("/readyz", HTTP_HOST="192.0.2.1").text == "ok\n"
    with connection.execute_wrapper(refuse):
        assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]


def test_a_form_can_hold_three_times_a_ten_megabyte_payload(client, ana):
    client.force_login(ana)
    assert client.post("/account/", {"do": "mail", "payload": "x" * 30 * 2**20}).status_code == 302
