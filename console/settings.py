"""Django's settings, all derived from the PAUSEDESK_* variables. `console.startup` installs them."""

import secrets
from pathlib import Path
from urllib.parse import urlsplit

from console import smtp
from console.database.address import django_database
from reviews.config import environment, file
from reviews.config.environment import Environment
from reviews.config.schema import Config

ENV: Environment = environment.read()
CONFIG: Config = file.load(ENV.config)
# `pausedesk demo` sets these in its own process. No variable can: they open a way in with no password.
DEMO = False
DEMO_KEY = ""

_package = Path(__file__).resolve().parent
# The wheel holds templates/ and static/ inside this package, and a checkout beside it.
_assets = _package if (_package / "templates").is_dir() else _package.parent
_host = urlsplit(ENV.base_url).hostname or ""

INSTALLED_APPS = [
    "reviews",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",
    "procrastinate.contrib.django",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    # The provider brings in an HTTP client and cryptography, which most sites can do without.
    *(["allauth.socialaccount.providers.openid_connect"] if ENV.oidc_issuer else []),
]
MIDDLEWARE = [
    "console.middleware.front_door",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "console.middleware.page_headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    # Before the CSRF check, which reads the body: a stranger's is never parsed.
    "console.middleware.SignInRequired",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "console.middleware.Refusals",
]
ROOT_URLCONF = "console.urls"

# Without a database, `check`, `makemigrations` and the type checker can still load the project.
DATABASES = {"default": django_database(ENV)} if ENV.database_url or ENV.checkpoints_url else {}
SILENCED_SYSTEM_CHECKS = [] if DATABASES else ["fields.E120"]  # PostgreSQL needs no max_length
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        # A full cache drops live entries, and with them the count of failed sign-ins.
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

TIME_ZONE = "UTC"
USE_I18N = False

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,  # Django caches what it loads
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True

# Percent-encoding can triple an edit of a 10 MB payload.
DATA_UPLOAD_MAX_MEMORY_SIZE = 40 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 100_000
DATA_UPLOAD_MAX_NUMBER_FILES = 0

# The random one lasts until the tables can be read, when `secret_key.adopt` puts in the shared one.
SECRET_KEY = ENV.secret_key or secrets.token_urlsafe(48)
ALLOWED_HOSTS = [f"[{_host}]" if ":" in _host else _host, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [ENV.base_url]
CSRF_FAILURE_VIEW = "console.errors.csrf_failure"
# Cookies ignore ports, so the usual name would clash with another Django site on the same host.
SESSION_COOKIE_NAME = "pausedesk_session"
SESSION_COOKIE_AGE = 12 * 3600
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = ENV.is_https
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if ENV.is_https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = ENV.is_https

AUTH_USER_MODEL = "reviews.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "/accounts/login/"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "console.signin.Accounts"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_RATE_LIMITS = {"reset_password": "20/m/ip,3/15m/key"}
SOCIALACCOUNT_ADAPTER = "console.oidc.SingleSignOn"
_provider = {
    "provider_id": "sso",
    "name": ENV.oidc_name,
    "client_id": ENV.oidc_client_id,
    "secret": ENV.oidc_client_secret,
    "settings": {
        "server_url": ENV.oidc_issuer.rstrip("/"),
        "scope": ENV.oidc_scopes.replace(",", " ").split(),
        "oauth_pkce_enabled": True,
    },
}
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider]}} if ENV.oidc_issuer else {}

_no_smtp = {"": "django.core.mail.backends.dummy.EmailBackend", "demo:": "console.demo.mailbox.Backend"}
_smtp = smtp.parse("" if ENV.email_url in _no_smtp else ENV.email_url)
EMAIL_BACKEND = _no_smtp.get(ENV.email_url, "django.core.mail.backends.smtp.EmailBackend")
EMAIL_HOST, EMAIL_PORT = _smtp.host, _smtp.port
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _smtp.user, _smtp.password
EMAIL_USE_TLS, EMAIL_USE_SSL = _smtp.starttls, _smtp.tls
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = (
    ENV.email_from or f"Pausedesk <pausedesk@{_host if _host[-1].isalpha() else 'localhost'}>"
)

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "line": {
            "()": "console.logs.Formatter",
            "as_json": ENV.log_format == "json",
            "verbose": ENV.log_level == "debug",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    # Libraries tell of their arguments at lower levels, so only our own loggers go below warnings.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "console": {"level": ENV.log_level.upper()},
        "reviews": {"level": ENV.log_level.upper()},
        "django": {"handlers": [], "level": "ERROR"},
        "psycopg.pool": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
