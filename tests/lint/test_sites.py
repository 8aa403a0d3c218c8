from reviews.lint.sites import interrupt_sites

GRAPH = """\
from langgraph import types
from reviews.gate import review
ASK = "ask_buyer"
def confirm(state):
    answer = types.interrupt(
        state["order"]
    )
    log("asked")
    if answer == "yes":
        return {"by": answer}
def send(state):
    if review("send", state):
        pass
def helper():
    return types.interrupt("?")
class Agent:
    def ask(self, state):
        return types.interrupt("?")
    def build(self):
        builder.add_node(ASK, self.ask)
builder.add_node("confirm_order", confirm).add_node(send)
"""


def test_each_site_has_its_node_its_question_and_the_uses_of_its_answer(tmp_path):
    (tmp_path / "graph.py").write_text(GRAPH)
    sites = interrupt_sites(tmp_path / "graph.py")
    assert [(site.line, site.kind, site.function, site.node) for site in sites] == [
        (5, "interrupt", "confirm", "confirm_order"),
        (12, "review", "send", "send"),
        (15, "interrupt", "helper", None),
        (18, "interrupt", "Agent.ask", "ask_buyer"),
    ]
    assert sites[0].asks == 'answer = types.interrupt(\n    state["order"]\n)'
    assert sites[0].uses == ('if answer == "yes":', 'return {"by": answer}')
    assert sites[1].asks == 'if review("send", state):'
