from allauth.account import views as account
from django.urls import include, path

from console import health

urlpatterns = [
    path("healthz", health.alive, name="healthz"),
    path("readyz", health.ready, name="readyz"),
    path("accounts/login/", account.login, name="account_login"),
    path("accounts/logout/", account.logout, name="account_logout"),
    path("api/", include("reviews.api.urls")),
    path("", include("reviews.views.urls")),
]

handler400 = "console.errors.bad_request"
handler403 = "console.errors.forbidden"
handler404 = "console.errors.not_found"
handler429 = "console.errors.too_many"
handler500 = "console.errors.server_error"
