import re
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from django.test import Client

from reviews.models import Event
from reviews.workflow.accounts import people, tokens
from tests.support.cast import PASSWORD

NEW = {"new_password1": "another passphrase", "new_password2": "another passphrase"}


def sign_in(client, email="ana@example.com", password=PASSWORD, **more):
    return client.post("/accounts/login/", {"login": email, "password": password, **more})


def is_in(client):
    return client.get("/account/").status_code == 200


def test_an_address_is_read_as_people_type_it(client, ana):
    sign_in(client, " Ana@Example.COM ")
    assert is_in(client)
    client.post("/accounts/logout/")
    assert not is_in(client)


def test_nobody_can_sign_up(client, db):
    assert client.get("/accounts/signup/").status_code == 404


@pytest.mark.parametrize("thread_id", ["a/b", "../up", "50% off?#now&x=1", "订单 7", "a\\b", "%2F", "a\nb"])
def test_a_link_comes_back_exactly_as_it_was_sent(client, ana, thread_id):
    link = f"/threads/{quote(thread_id, safe='')}/?pause=1"
    (destination,) = parse_qs(urlsplit(client.get("/account/", REQUEST_URI=link).url).query)["next"]
    assert sign_in(client, next=destination).url == link


def test_sign_in_never_leads_to_another_site(client, ana):
    assert sign_in(client, next="https://other.example.com/").url == "/"


def test_a_fragment_sends_the_whole_page_to_sign_in(client, db):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/threads/a%2Fb/?x=1"}
    location = client.get("/account/", headers=headers)["HX-Redirect"]
    assert parse_qs(urlsplit(location).query) == {"next": ["/threads/a%2Fb/?x=1"]}


def test_a_form_sent_after_the_session_ended_leads_back_to_its_page(client, db):
    response = client.post("/account/", headers={"Referer": "http://testserver/threads/7/"})
    assert response.url == "/accounts/login/?next=/threads/7/"


def test_five_failures_from_anywhere_hold_an_account(client, ana, omar):
    for n in range(5):
        assert "do not match" in sign_in(Client(REMOTE_ADDR=f"192.0.2.{n}"), password="wrong").text
    assert "Too many failed attempts" in sign_in(client).text
    assert sign_in(client, omar.email).status_code == 302


def test_deactivation_ends_sessions_and_tokens_at_once_and_for_good(client, ana, ada):
    idle = Client()
    sign_in(client), sign_in(idle)
    token = tokens.create(ana, ana)
    people.deactivate(ada, ana)
    assert not is_in(client)
    assert "has been deactivated" in sign_in(client).text
    assert tokens.authenticate(token) is None
    people.reactivate(ada, ana)
    assert not is_in(idle)
    assert tokens.authenticate(token) is None


def test_a_mailed_link_sets_a_password_once(client, ana, settings, mailoutbox, monkeypatch):
    monkeypatch.setattr(settings.ENV, "email_url", "smtp://127.0.0.1")
    for email in ("nobody@example.com", "ANA@example.com"):
        assert "Check your mail" in client.post("/accounts/password/reset/", {"email": email}).text
    (mail,) = mailoutbox
    path = re.search(rf"{settings.ENV.base_url}(/\S+)", mail.body)[1]
    form = client.get(path).url
    assert "too common" in client.post(form, dict.fromkeys(NEW, "password")).text
    client.post(form, NEW)
    assert "no longer works" in client.get(path).text
    assert sign_in(client, password="another passphrase").status_code == 302
    assert Event.objects.filter(kind="password_changed", actor=ana.email).count() == 1
    assert Event.objects.get(kind="password_link_requested").actor == "sign-in page"


def test_without_mail_the_page_says_whom_to_ask(client, db):
    assert "Ask whoever runs it" in client.get("/accounts/password/reset/").text


def test_a_new_password_needs_the_old_one_and_ends_other_sessions(client, ana):
    other = Client()
    sign_in(client), sign_in(other)
    assert client.post("/account/", {"do": "password", "old_password": "wrong", **NEW}).status_code == 422
    assert is_in(other)
    client.post("/account/", {"do": "password", "old_password": PASSWORD, **NEW})
    assert (is_in(client), is_in(other)) == (True, False)
