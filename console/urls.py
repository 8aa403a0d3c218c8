from allauth.account.views import logout
from django.urls import include, path

from console import health, oidc, signin
from reviews.views import people

accounts = [
    path("login/", signin.SignIn.as_view(), name="account_login"),
    path("logout/", logout, name="account_logout"),
    path("password/reset/", signin.forgotten_password, name="account_reset_password"),
    path(
        "password/reset/key/<slug:uidb64>.<slug:token>/",
        signin.ChoosePassword.as_view(),
        name="choose_password",
    ),
    path("oidc/<slug:provider_id>/login/", oidc.begin, name="openid_connect_login"),
    path("oidc/<slug:provider_id>/login/callback/", oidc.finish, name="openid_connect_callback"),
]

urlpatterns = [
    path("healthz", health.alive, name="healthz"),
    path("readyz", health.ready, name="readyz"),
    path("accounts/", include(accounts)),
    path("account/", people.account, name="account"),
    path("people/", people.everyone, name="people"),
    path("people/<int:person_id>/", people.person, name="person"),
    path("demo/", include("console.demo.views")),
    path("api/", include("reviews.api.urls")),
    path("", include("reviews.views.urls")),
]

handler400 = "console.errors.bad_request"
handler403 = "console.errors.forbidden"
handler404 = "console.errors.not_found"
handler429 = "console.errors.too_many"
handler500 = "console.errors.server_error"
