"""The examples in docs/authors.md run, do what the guide says, and pass the linter."""

import re
import runpy
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.types import Command

from reviews.lint import lint_file
from tests.gate.graphs import THREAD, answer, graph_of

GUIDE = Path(__file__).parents[2] / "docs/authors.md"
MAIL = {"to": "kim@example.com", "body": "Hello"}


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "guide.py"
    path.write_text("\n\n".join(re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.S)))
    return path


@pytest.fixture
def guide(script, database):
    return runpy.run_path(str(script))


def test_the_linter_passes_them(script):
    assert lint_file(script) == []


@pytest.mark.parametrize("own_node", [True, False])
def test_each_placement_sends_one_email(own_node, guide, saver, capsys):
    below = graph_of(guide["confirm_and_send"], saver, guide["State"])
    graph = guide["builder"].compile(saver) if own_node else below
    graph.invoke(MAIL, THREAD)
    graph.invoke(Command(resume=True), THREAD)
    assert capsys.readouterr().out == "To kim@example.com: Hello\n"


def test_the_reviewed_draft_is_sent(guide, saver, capsys):
    graph = graph_of(guide["draft_and_send"], saver, guide["State"])
    graph.invoke(answer(graph.invoke(MAIL, THREAD), edit=MAIL | {"body": "Hi"}), THREAD)
    assert capsys.readouterr().out == "To kim@example.com: Hi\n"


def test_two_reminders_go_out_and_not_four(guide, saver, capsys):
    graph = graph_of(guide["remind_twice"], saver, guide["State"])
    assert graph.invoke(answer(graph.invoke(MAIL, THREAD)), THREAD)["approved"]
    assert capsys.readouterr().out.count("waiting for review") == 2


@pytest.mark.parametrize(
    ("verdict", "reply", "printed"),
    [
        ("approve", "paid", "Paid 10 to alice\n"),
        ("reject", "A reviewer rejected pay, so it was not done.", ""),
    ],
)
def test_an_agent_hears_the_outcome_of_the_gated_tool(verdict, reply, printed, guide, saver, capsys):
    call = {"name": "pay", "args": {"amount": 10, "payee": "alice"}, "id": "1"}
    model = ScriptedModel(messages=iter([AIMessage("", tool_calls=[call]), "Done."]))
    agent = create_agent(model, [guide["pay"]], checkpointer=saver)
    output = agent.invoke(answer(agent.invoke({"messages": ["Pay alice."]}, THREAD), verdict), THREAD)
    assert (output["messages"][-2].content, capsys.readouterr().out) == (reply, printed)


def test_the_application_resumes_under_the_lock(guide, saver):
    graph = guide["builder"].compile(saver)
    graph.invoke(MAIL, THREAD)
    guide["reject_from_my_app"]("t")
    assert graph.get_state(THREAD).values == MAIL | {"approved": False}
