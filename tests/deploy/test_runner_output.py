import logging

import pytest

from reviews.runtime.orders import Setup
from reviews.runtime.runners import NoRunner, Runners
from tests.support.desk import parse_config
from tests.support.processes import wait_until


def test_debug_logs_what_a_graph_prints_in_any_encoding(tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "reviews")
    (tmp_path / "loud.py").write_text("import os\nprint('100% sure')\nos.write(2, b'caf\\xe9\\n')")
    runners = Runners(Setup(parse_config(f'[graphs.loud]\npath = "{tmp_path}/loud.py:graph"'), "", "", {}))
    runners.current()
    runners.close()

    wait_until(lambda: caplog.messages[-2:] == ["100% sure", "caf\ufffd"], "the output")


def test_a_runner_that_cannot_start_says_why():
    with pytest.raises(NoRunner, match="No module named 'no_such_serializer'"):
        Runners(Setup(parse_config(""), "", "no_such_serializer:serde", {})).current()
