import io
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.management import call_command
from django.db import connection
from django.utils import timezone
from playwright.sync_api import expect

from reviews.config.schema import Config
from reviews.models import Event, Role, Token, User
from reviews.workflow import audit
from reviews.workflow.accounts import password_links, people, tokens
from reviews.workflow.errors import Conflict, Forbidden, Refused
from tests.api.support import Caller


def command(*arguments):
    call_command(*arguments, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_each_change_is_one_event_with_its_actor(ada):
    lee = people.add(ada, " Lee@Example.com ", Role.REVIEWER)
    for _ in range(2):  # the second time changes nothing
        people.change(ada, lee, Role.OPERATOR, ["brokers"])
        people.set_mail(lee, False)
    people.deactivate(ada, lee)
    assert list(Event.objects.order_by("seq").values_list("kind", "actor", "facts__email")) == [
        ("user_added", ada.email, "lee@example.com"),
        ("user_changed", ada.email, "lee@example.com"),
        ("mail_turned_off", lee.email, "lee@example.com"),
        ("user_deactivated", ada.email, "lee@example.com"),
    ]


def test_a_change_whose_event_fails_is_not_made(ada, ana, monkeypatch):
    monkeypatch.setattr(audit, "append", lambda events: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        people.change(ada, ana, Role.ADMIN, [])
    assert User.objects.get(id=ana.id).role == Role.REVIEWER


@pytest.mark.parametrize(
    "email", ["ana", "a b@example.com", "\N{KELVIN SIGN}im@example.com", "a\0@example.com"]
)
def test_what_is_no_plain_address_is_refused(email):
    with pytest.raises(Refused, match="not an email address"):
        people.address(email)


def test_groups_take_the_configs_spelling(settings):
    settings.CONFIG = Config.model_validate({"graphs": {"a": {"path": "a.py:g", "reviewers": ["Brokers"]}}})
    assert people.group_names([" brokers, night shift,", "BROKERS"]) == ["Brokers", "night shift"]


def test_saving_the_form_keeps_a_providers_group_that_holds_commas(client, ada, ana):
    people.change(ada, ana, Role.REVIEWER, ["cn=brokers,dc=example"])
    client.force_login(ada)
    client.post(
        f"/people/{ana.id}/", {"do": "change", "role": "reviewer", "groups": "cn=brokers,dc=example, x"}
    )
    assert User.objects.get(id=ana.id).groups == ["cn=brokers,dc=example", "x"]


def test_only_an_admin_changes_others_or_their_own_role(client, otto, ana):
    tokens.create(ana, ana)
    for change in (
        lambda: people.add(otto, "lee@example.com", Role.ADMIN),
        lambda: people.change(otto, otto, Role.ADMIN, []),
        lambda: people.deactivate(otto, ana),
        lambda: tokens.create(otto, ana),
        lambda: tokens.revoke(otto, Token.objects.get()),
        lambda: password_links.show(otto, ana),
        lambda: password_links.mail(otto, ana),
    ):
        with pytest.raises(Forbidden):
            change()
    client.force_login(otto)
    assert client.get(f"/people/{ana.id}/").status_code == 403
    client.post("/account/", {"revoke": Token.objects.get().prefix})
    assert Token.objects.get().revoked_at is None


@pytest.mark.parametrize("form", [{"do": "deactivate"}, {"do": "change", "role": "reviewer"}])
def test_the_last_admin_stays(client, ada, form):
    client.force_login(ada)
    response = client.post(f"/people/{ada.id}/", form)
    assert response.status_code == 409
    assert "is the last admin" in response.text
    assert User.objects.filter(role=Role.ADMIN, is_active=True).exists()


def test_two_admins_cannot_each_remove_the_other(transactional_db, ada):
    lee, together = people.add(ada, "lee@example.com", Role.ADMIN), threading.Barrier(2)

    def remove(actor, other):
        try:
            actor, other = User.objects.get(id=actor.id), User.objects.get(id=other.id)
            together.wait()
            people.deactivate(actor, other)
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        tries = [pool.submit(remove, ada, lee), pool.submit(remove, lee, ada)]
    assert {type(done.exception()) for done in tries} == {type(None), Forbidden}
    assert User.objects.filter(is_active=True).count() == 1


def test_a_token_is_printed_alone_kept_as_a_hash_and_revocable(ana):
    (token,) = command("token", "ANA@example.com").splitlines()
    assert tokens.authenticate(token) == ana
    assert tokens.authenticate(token[:-1]) is None
    assert token[9:] not in str([*Token.objects.values(), *Event.objects.values()])
    tokens.revoke(ana, Token.objects.get())
    assert tokens.authenticate(token) is None


def test_adduser_changes_someone_only_when_told_to(ana, monkeypatch):
    with pytest.raises(Conflict, match="--update"):
        command("adduser", ana.email, "--role=admin")
    monkeypatch.setattr("sys.stdin", io.StringIO(" spaces count \r\n"))
    command("adduser", ana.email, "--role=admin", "--update", "--password-stdin")
    ana.refresh_from_db()
    assert (ana.role, ana.groups, ana.check_password(" spaces count ")) == ("admin", ["brokers"], True)


def test_an_admin_adds_a_person_who_chooses_a_password_and_makes_a_token(site, page, new_context):
    desk = site(worker=False)
    desk.sign_in(page, "ada", "/people/")
    page.get_by_label("Email").fill("Lee@example.com")
    page.get_by_label("Groups").fill("<b>night</b>")
    page.get_by_role("button", name="Add this person").click()
    page.get_by_role("button", name="Make a password link").click()
    link = page.locator(".secret").inner_text()
    assert not Axe().run(page).violations_count

    lee = new_context(color_scheme="dark").new_page()
    lee.goto(link)
    for label in ("New password", "The same again"):
        lee.get_by_label(label).fill("sample passphrase")
    lee.get_by_role("button", name="Set this password").click()
    expect(lee.get_by_role("status")).to_have_text("Your password is set.")
    desk.sign_in(lee, "lee", "/account/")
    expect(lee.locator("main .badge")).to_have_text("<b>night</b>")
    lee.get_by_role("button", name="Create a token").click()
    expect(lee.locator(".secret")).to_have_text(re.compile(r"^pd_[\w-]{43}$"))
    assert not Axe().run(lee).violations_count

    page.get_by_role("button", name="Deactivate this person").click()
    expect(page.get_by_role("heading", name="Deactivated")).to_be_visible()
    lee.goto(f"{desk.url}/account/")
    expect(lee.get_by_role("heading")).to_have_text("Sign in")


def test_an_admin_gets_no_token_or_link_to_an_account_that_is_in_use(client, ada, ana):
    signed_on = User.objects.create(email="lee@example.com", password="!", last_login=timezone.now())
    program = people.add(ada, "robot@example.com", Role.REVIEWER)
    tokens.create(None, program)
    client.force_login(ada)
    for person in (ana, signed_on, program):
        for do in ("deactivate", "reactivate"):
            client.post(f"/people/{person.id}/", {"do": do})
        for do in ("token", "show_link"):
            assert client.post(f"/people/{person.id}/", {"do": do}).status_code == 403
    assert Token.objects.count() == 1


def test_where_there_is_mail_a_link_goes_to_its_person_and_not_to_the_admin(
    client, ada, settings, mailoutbox, monkeypatch
):
    monkeypatch.setattr(settings.ENV, "email_url", "smtp://127.0.0.1")
    lee = people.add(ada, "lee@example.com", Role.REVIEWER)
    client.force_login(ada)

    assert client.post(f"/people/{lee.id}/", {"do": "show_link"}).status_code == 403
    page = client.post(f"/people/{lee.id}/", {"do": "mail_link"}, follow=True).text

    (mail,) = mailoutbox
    assert (mail.to, "/reset/key/" in mail.body, "/reset/key/" in page) == ([lee.email], True, False)
    assert Event.objects.get(kind="password_link_requested").actor == ada.email


def test_a_verdict_by_token_names_the_token_and_who_made_it(desk, ana, client):
    pause = desk.pause()
    Caller(ana).post(f"pauses/{pause.id}/verdict", verdict="approve", digest=pause.digest)

    event = Event.objects.get(kind="decided")
    assert event.facts["token"] == Token.objects.get().prefix
    client.force_login(ana)
    assert "token that was made on the command line" in client.get(f"/audit/{event.seq}/").text
