import asyncio
import random
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from reviews.models import Event, User
from reviews.workflow import audit


def test_the_schema_is_alone_on_the_search_path(db):
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_schemas(false)::text[], current_setting('timezone')")
        assert cursor.fetchone() == (["pausedesk"], "UTC")


@pytest.mark.parametrize("turn", [1, 2])
def test_committed_rows_are_gone_in_the_next_test(transactional_db, ana, agents_url, turn):
    audit.record("user_added", ana.email)
    assert Event.objects.count() == 1
    with psycopg.connect(agents_url) as agents:
        agents.execute(
            "INSERT INTO checkpoints (thread_id, checkpoint_id, checkpoint) VALUES ('t', 'c', '{}')"
        )


def test_the_orm_and_asyncio_work_beside_the_browser(page, ana):
    with page.expect_console_message() as message:
        page.evaluate("console.log('hello')")
    assert message.value.text == "hello"
    assert User.objects.get() == ana
    assert asyncio.run(asyncio.sleep(0, "slept")) == "slept"
    assert page.evaluate("1 + 1") == 2


def after_another_thread_drew(value):
    with ThreadPoolExecutor(1) as other:
        return value, other.submit(random.random).result()


@given(st.booleans().map(after_another_thread_drew))
def test_a_property_test_is_not_failed_by_a_pool_that_draws_its_jitter_meanwhile(drawn):
    assert 0 <= drawn[1] < 1
