import pytest
from playwright.sync_api import expect

from console import oidc
from reviews.models import Role, User
from reviews.workflow.accounts import identities, password_links, people
from reviews.workflow.errors import Forbidden, Refused
from tests.console.provider import CLIENT_ID, CLIENT_SECRET, Provider

ANA = {"sub": "1", "email": "Ana@example.com", "email_verified": True}


@pytest.fixture
def sign_on(db, settings):
    def sign_on(claims, userinfo=None, **variables):
        settings.ENV = settings.ENV.model_copy(update=variables)
        token = {"iss": "https://login.example.com", **claims}
        return identities.sign_on(oidc.identity({"id_token": token, "userinfo": userinfo or {}}))

    return sign_on


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider
        provider.shutdown()


def test_a_link_leads_through_the_provider_which_gives_the_groups(site, page, provider):
    variables = {
        "ISSUER": provider.url,
        "CLIENT_ID": CLIENT_ID,
        "CLIENT_SECRET": CLIENT_SECRET,
        "GROUPS_CLAIM": "groups",
    }
    desk = site(env={f"PAUSEDESK_OIDC_{name}": value for name, value in variables.items()}, worker=False)

    def follow_link(**claims):
        provider.claims = ANA | claims
        page.goto(f"{desk.url}/account/?from=a%2Fmail")
        page.get_by_role("button", name="Continue with single sign-on").click()

    follow_link(email_verified=False)
    expect(page.get_by_role("alert")).to_contain_text("has not verified your email address")
    follow_link(aud="another-client")
    expect(page.get_by_role("alert")).to_contain_text("refused by the provider")
    follow_link(groups=["treasury"])
    expect(page).to_have_url(f"{desk.url}/account/?from=a%2Fmail")
    expect(page.locator("main .badge")).to_have_text("treasury")


@pytest.mark.parametrize("said", [{"email_verified": False}, {"email_verified": "false"}, {}])
def test_an_unverified_address_opens_no_account(sign_on, ana, said):
    with pytest.raises(Forbidden, match="not verified"):
        sign_on({"sub": "1", "email": ana.email, **said})


def test_one_answers_verification_does_not_cover_anothers_address(sign_on, ada):
    with pytest.raises(Forbidden, match="not verified"):
        sign_on(ANA, {"sub": "1", "email": ada.email})


def test_trust_covers_a_provider_that_is_silent_but_not_one_that_denies(sign_on, ana):
    with pytest.raises(Forbidden, match="not verified"):
        sign_on(ANA | {"email_verified": False}, oidc_trust_email=True)
    assert sign_on({"sub": "1", "email": ana.email}, oidc_trust_email=True) == ana


def test_after_the_first_time_the_subject_counts_and_not_the_address(sign_on, ana, ada):
    assert sign_on(ANA) == ana
    assert sign_on(ANA | {"email": ada.email}) == ana
    with pytest.raises(Forbidden, match="another identity"):
        sign_on(ANA | {"sub": "2"})


def test_strangers_and_deactivated_people_stay_out(sign_on, ana):
    with pytest.raises(Forbidden, match="has no account here"):
        sign_on(ANA | {"email": "lee@example.com"})
    people.deactivate(None, ana)
    with pytest.raises(Forbidden, match="deactivated"):
        sign_on(ANA)


def test_groups_follow_the_claim_only_where_one_is_named(sign_on, ana):
    assert sign_on(ANA | {"groups": ["treasury"]}).groups == ["brokers"]
    assert sign_on(ANA | {"groups": "treasury"}, oidc_groups_claim="groups").groups == ["treasury"]
    assert sign_on(ANA).groups == []


def test_a_role_claim_admits_people_who_then_get_no_password(sign_on):
    roles = {"realm_access": {"roles": ["offline", "reviewer", "Operator"]}}
    with pytest.raises(Forbidden, match="no role"):
        sign_on(ANA, oidc_role_claim="realm_access.roles")
    assert sign_on(ANA | roles).role == Role.OPERATOR
    with pytest.raises(Refused, match="cannot sign in with a password"):
        password_links.show(None, User.objects.get())
