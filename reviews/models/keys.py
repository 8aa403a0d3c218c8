from django.db import models


class SecretKey(models.Model):
    """The generated key of the sites that are given none. The database is all that they are sure to share."""

    name = models.TextField(primary_key=True)
    value = models.TextField()
