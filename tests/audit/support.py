from decimal import Decimal

from django.db import connection
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from pydantic import SecretStr

from reviews.workflow import contents
from reviews.workflow.auditlog import export, reading

HOSTILE = '=1+1;@x <script>alert("x")</script>\r\nsecond\nline'
PAYLOAD = {"action": "pay", "sum": Decimal("9000.00"), "payee": "Zürich Quokka", "key": SecretStr("hunter2")}


def stored(thread_id, value):
    content = contents.build(thread_id, value)
    content.save()
    return content


def exported(format, user=None, **filters):
    return b"".join(export.write(reading.Listing(user, reading.Filters(**filters), False), format)).decode()


def tamper(statement):
    """As the owner of the tables could."""
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE reviews_event DISABLE TRIGGER USER")
        cursor.execute(statement)
        cursor.execute("ALTER TABLE reviews_event ENABLE TRIGGER USER")


SERIALIZER = EncryptedSerializer.from_pycryptodome_aes(key=b"a sample key 16b")
