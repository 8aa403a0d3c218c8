from django.db import models


class SecretKey(models.Model):
    """A generated key. The database is all that sites and workers are sure to share."""

    name = models.TextField(primary_key=True)
    value = models.TextField()
