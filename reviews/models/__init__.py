from reviews.models.audit import Content, Event, EventWords
from reviews.models.health import Graph, Heartbeat
from reviews.models.keys import SecretKey
from reviews.models.outlets import Outlet
from reviews.models.pauses import Pause, Status
from reviews.models.people import Role, Token, User
from reviews.models.verdicts import Delivery, Signature, Verdict

__all__ = [
    "Content",
    "Delivery",
    "Event",
    "EventWords",
    "Graph",
    "Heartbeat",
    "Outlet",
    "Pause",
    "Role",
    "SecretKey",
    "Signature",
    "Status",
    "Token",
    "User",
    "Verdict",
]
