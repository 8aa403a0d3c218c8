"""Each sample marks the lines that must be reported with `# <- rule`. Any other finding is a false alarm."""

import re
import textwrap

import pytest

from reviews.lint import lint_file

IMPORTS = """\
import asyncio, contextlib, os, random, time, uuid
import requests, stripe, tenacity
from datetime import datetime as dt
from langgraph.errors import GraphBubbleUp
from langgraph.func import entrypoint, task
from langgraph.types import interrupt
from reviews.gate import keyed, once, review
"""

SAMPLES = """
## effects above the pause
def node(state):
    send_email(state["to"])  # <- effect
    requests.post("https://example.com/orders", json=state)  # <- effect
    stripe.Charge.create(amount=1)  # <- effect
    cursor.execute("INSERT INTO audit VALUES (1)")  # <- effect
    with open("audit.log", "a") as log:  # <- effect
        log.write("asked")
    return interrupt("ok?")
## an effect in an async node, under a condition on the state
async def node(state):
    if not state.get("told"):
        await slack.chat_postMessage(text="look")  # <- effect
    return interrupt("ok?")
## an effect and a pause inside helpers
def tell(state):
    smtp.sendmail("a", "b", "c")
def ask(state):
    return interrupt(state)
def node(state):
    tell(state)  # <- effect
    return ask(state)
## an effect between two questions
def node(state):
    if review("first", state):
        pay(10)  # <- effect
    review("second", state)
## an effect above the next round's question
def node(state):
    for invoice in state["invoices"]:
        if interrupt(invoice):
            pay_invoice(invoice)  # <- effect
## an effect above a gated function
@once(approval=True)
def pay(amount): ...
def node(state):
    notify_manager(state)  # <- effect
    pay(10)
## safe: the effect is below, or on a path that never pauses
def below(state):
    if interrupt("ok?"):
        send_email(state)
def early(state):
    if state["small"]:
        pay(1)
        return
    interrupt("ok?")
def exclusive(state):
    if state["small"]:
        pay(1)
    if not state["small"]:
        interrupt("ok?")
def first_only(state):
    for offer in state["offers"]:
        if interrupt(offer):
            pay(offer)
            break
def either(state):
    return pay(1) if state["small"] else interrupt("ok?")
## safe: work that may be repeated
def create_order(state):
    return {"items": state["items"]}
def node(state):
    logger.info("asking")
    requests.get("https://example.com/rates")
    requests.post("https://example.com/search", json={})
    stripe.Charge.create(amount=1, idempotency_key=state["id"])
    cursor.execute("INSERT INTO seen VALUES (1) ON CONFLICT DO NOTHING")
    if not tickets.exists(state["id"]):
        create_ticket(state)
    items.insert(0, refund_amount(state))
    post_process(Send("a", state), create_order(state), send_progress(1))
    def later():
        send_email(state)
    interrupt("ok?")
## safe: recorded calls
@once
def send_email(to):
    smtp.sendmail("a", to, "c")
@task
def draft(state):
    return llm.invoke(state)
charge = once(bank.charge)
def node(state):
    send_email("a")
    charge(1)
    interrupt(draft(state).result())
## values that vary, in the payload
writer = ChatAnthropic(model="m")
def compose(state):
    return writer.invoke(state).content
def model(state):
    text = llm.invoke(state["topic"]).content.strip()
    interrupt({"body": f"Dear all, {text}"})  # <- drift
def helper(state):
    interrupt(compose(state))  # <- drift
def clock(state):
    interrupt({"at": dt.now().isoformat()})  # <- drift
def chance(state):
    payload = {}
    payload["id"] = str(uuid.uuid4())
    interrupt(payload)  # <- drift
## a draft that is used in place of the reviewed payload
def node(state):
    draft = llm.invoke(state)
    if review("send", draft):
        send_email(draft)  # <- drift
## a varying argument of a gated function
@once(approval=True)
def pay(reference): ...
def node(state):
    pay(uuid.uuid4())  # <- drift
## safe: values that vary, but not in the payload
def timed(state):
    started, question = time.time(), state["question"]
    state["summary"] = llm.invoke(state)
    interrupt([question, state["amount"], state.get("payee")])
    return {"took": time.time() - started}
def replaced(state):
    text = llm.invoke(state)
    text = state["draft"]
    interrupt(text)
def reviewed(state):
    draft = llm.invoke(state)
    decision = review("send", draft)
    if decision:
        send_email(decision.payload)
## retry loops
def until_valid(state):
    while True:  # <- retry
        if interrupt("age?").isdigit():
            break
def until_answered(state):
    answer = None
    while answer not in ("yes", "no"):  # <- retry
        answer = interrupt("ok?")
def counted(state):
    for attempt in range(3):  # <- retry
        if review("pay", state):
            return
@tenacity.retry(stop=3)  # <- retry
def decorated(state):
    interrupt("ok?")
## safe: a loop over a list, and a retry of something else
@tenacity.retry(retry=tenacity.retry_if_exception_type(OSError))
def node(state):
    for attempt in range(3):
        rates = fetch()
    for item in sorted(set(state["items"])):
        interrupt(item)
## handlers that swallow the pause
def broad(state):
    try:
        interrupt("ok?")
    except ValueError:
        raise
    except Exception:  # <- swallow
        return {}
def converted(state):
    try:
        review("pay", state)
    except:  # <- swallow
        raise RuntimeError("failed")
def suppressed(state):
    with contextlib.suppress(Exception):  # <- swallow
        interrupt("ok?")
def returned(state):
    try:
        interrupt("ok?")
    finally:
        return {}  # <- swallow
## safe: handlers that let the pause through
def node(state):
    try:
        interrupt("ok?")
    except GraphBubbleUp:
        raise
    except Exception:
        return {}
    try:
        interrupt("sure?")
    except Exception as error:
        logger.info(error)
        raise
    try:
        rates = fetch()
    except Exception:
        interrupt("by hand?")
## questions whose order can vary
async def ask(item):
    return interrupt(item)
def over_a_set(state):
    payees = {line["payee"] for line in state["lines"]}
    for payee in payees:  # <- order
        interrupt(payee)
def over_files(state):
    return [interrupt(name) for name in os.listdir(".")]  # <- order
def by_chance(state):
    if random.random() < 0.1:  # <- order
        interrupt("spot check")
    interrupt("ok?")
async def together(state):
    await asyncio.gather(*(ask(item) for item in state["items"]))  # <- order
def pooled(state):
    executor.map(ask, state["items"])  # <- order
## a @once call that is another call on each run
@once
def tell(text): ...
@once(ignore=["at"])
def log(at): ...
def node(state):
    tell(llm.invoke(state))  # <- drift
    with keyed(uuid.uuid4()):  # <- drift
        tell("hello")
    log(time.time())
    interrupt("ok?")
    tell(time.time())
def unreviewed(state):
    draft = llm.invoke(state)
    if review("send", draft):
        tell(draft)  # <- drift
## a draft that is handed on in place of the reviewed payload
def node(state):
    draft = llm.invoke(state)
    return {"body": draft, "ok": review("send", draft).approved}  # <- drift
## a pause that a model or a module's set can move
FIELDS = {"iban", "amount"}
def skipped(state):
    judge = llm.with_structured_output(Risk)
    if judge.invoke(state).level == "low":  # <- order
        return {}
    interrupt("ok?")
def over_a_constant(state):
    for name in FIELDS:  # <- order
        interrupt(name)
## effects of other shapes, and above a task that pauses
@task
def ask(order):
    return interrupt(order)
@entrypoint()
def flow(order):
    send_status_email(order)  # <- effect
    send_approval_request(order)  # <- effect
    send_report.delay(order)  # <- effect
    cursor.execute("UPDATE stock SET count = count - 1")  # <- effect
    session.add(order)
    session.commit()  # <- effect
    return ask(order).result()
## safe: calls that only look like effects
def node(state):
    steps.send(None)
    ready.notify_all()
    requests.post(f"{BASE}/risk/score", json=make_user(state))
    headers = {"Idempotency-Key": state["id"]}
    requests.post("https://example.com/orders", headers=headers)
    existing = tickets.find(state["id"])
    ticket = existing or create_ticket(state)
    session.add(ticket)
    interrupt("ok?")
    session.commit()
def flagged(state):
    done = False
    if state["small"]:
        pay(1)
        done = True
    if done:
        return
    interrupt("ok?")
## safe: loops that go through a list, or through an entrypoint's tasks
@once(approval=True)
async def wire(amount): ...
def queue(state):
    while True:
        interrupt(todo.pop())
def unlock(state):
    for attempt in state["sign_in_attempts"]:
        review("unlock", attempt)
async def gathered(state):
    await asyncio.gather(*(wire(amount) for amount in state["amounts"]))
@entrypoint()
def flow(topic):
    while not review("post", draft(topic).result()):
        pass
## safe: values that vary beside the payload
def entry(state):
    trace = {"id": uuid.uuid4(), "question": state["question"], "at": time.time()}
    interrupt(trace["question"])
    del trace["id"], trace["at"]
    interrupt(trace)
def rejected(state):
    draft = llm.invoke(state)
    if not draft:
        return {}
    decision = review("send", draft)
    if not decision:
        notify_team(draft)
        return {"last": draft}
    send_email(decision.payload)
def explained(state):
    why = llm.invoke(state)
    if review("pay", state["invoice"], description=why):
        pay(state["invoice"], memo=why)
## safe: other things called interrupt or review
def node(state):
    send_email(state)
    kernel.interrupt()
    editor.review(state)
## opting out
def node(state):
    send_email(state)  # pausedesk: ignore
    pay(
        10,
    )  # noqa  # pausedesk: ignore[effect]
    charge(1)  # pausedesk: ignore[drift]  # <- effect
    interrupt("ok?")
"""
CASES = dict(sample.split("\n", 1) for sample in SAMPLES.split("\n## ")[1:])


@pytest.mark.parametrize("name", CASES)
def test_exactly_the_marked_lines_are_reported(name, tmp_path):
    text = IMPORTS + textwrap.dedent(CASES[name])
    (tmp_path / "graph.py").write_text(text)
    lines = enumerate(text.split("\n"), 1)
    marked = [(number, rule) for number, line in lines for rule in re.findall(r"# <- (\w+)", line)]
    assert bool(marked) != name.startswith("safe")
    assert [(found.line, found.rule) for found in lint_file(tmp_path / "graph.py")] == marked
