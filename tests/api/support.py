import json

from django.test import Client

from reviews.workflow.accounts import tokens


class Caller:
    def __init__(self, user):
        token = tokens.create(None, user)
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})

    def get(self, path, **query):
        return self.client.get(f"/api/v1/{path}", query)

    def post(self, path, text=None, **body):
        sent = json.dumps(body) if text is None else text
        return self.client.post(f"/api/v1/{path}", sent, content_type="application/json")

    def delete(self, path):
        return self.client.delete(f"/api/v1/{path}")

    def decide(self, pause, verdict="approve", **body):
        """Read the pause, and send a verdict with the digest that came with it."""
        digest = self.get(f"pauses/{pause.id}").json()["digest"]
        return self.post(f"pauses/{pause.id}/verdict", verdict=verdict, digest=digest, **body)
