from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone


class Role(models.TextChoices):
    AUDITOR = "auditor"
    REVIEWER = "reviewer"
    OPERATOR = "operator"
    ADMIN = "admin"


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    role = models.CharField(choices=Role, default=Role.REVIEWER)
    groups = ArrayField(models.TextField(), default=list, blank=True)
    is_active = models.BooleanField(default=True)
    wants_mail = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)
    deactivations = models.PositiveIntegerField(db_default=0, default=0)
    # Who this is to the identity provider, from their first single sign-on.
    issuer = models.TextField(db_default="", default="")
    subject = models.TextField(db_default="", default="")

    objects = BaseUserManager()
    token: "Token | None" = None  # the one that this request came with

    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        constraints = [
            # Two spellings of one address must not count as two signatures.
            models.CheckConstraint(name="user_email_is_lower_case", condition=models.Q(email=Lower("email"))),
            models.CheckConstraint(name="user_role_is_known", condition=models.Q(role__in=Role.values)),
            models.UniqueConstraint(
                name="one_user_per_identity", fields=["issuer", "subject"], condition=~models.Q(subject="")
            ),
        ]

    def get_session_auth_hash(self) -> str:
        """Sessions from before a deactivation stay void if the person is let back in."""
        return f"{super().get_session_auth_hash()}:{self.deactivations}"

    @property
    def may_have_password(self) -> bool:
        """Someone who came by single sign-on alone gets none: it would outlast their leaving there."""
        return self.has_usable_password() or not self.subject

    @property
    def is_reviewer(self) -> bool:
        return self.role != Role.AUDITOR

    @property
    def is_operator(self) -> bool:
        return self.role in (Role.OPERATOR, Role.ADMIN)

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN


class Token(models.Model):
    """An API token. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.TextField(blank=True)
    prefix = models.TextField()
    hash = models.TextField(unique=True)
    made_by = models.TextField()  # its person, or the command line
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
