import psycopg
import pytest
from langgraph.checkpoint.postgres import PostgresSaver

from reviews import gate


@pytest.fixture
def database(agents_url):
    """A connection to the agents' database, where @once is set up and has recorded nothing."""
    gate.setup()
    with psycopg.connect(agents_url, autocommit=True) as connection:
        yield connection
        connection.execute("DROP TABLE IF EXISTS pausedesk_effects")


@pytest.fixture
def saver(database, agents_url):
    with PostgresSaver.from_conn_string(agents_url) as saver:
        yield saver
