from urllib.parse import quote

from reviews.models import Verdict
from reviews.workflow.links import thread_path
from tests.pages.visitor import Visitor

IDS = [
    "a/b",
    "/a",
    "a/",
    "a//b",
    "/",
    ".",
    "..",
    "a/../b",
    "a b ",
    "a?b=c",
    "a#b",
    "100%",
    "%2F",
    "a\nb",
    "a\n",
]
IDS += ["a\\b", "a+b", "заказ-注文", "<b>x</b>", "x/verdict"]
JUNK = ["\0", "%", "-1", "9" * 400 + ".x", "9" * 30 + "." + "0" * 32, "' & !(", "\u202e", "a" * 3000]


def test_any_thread_id_has_a_link_and_its_plain_form_works_too(desk, as_ana):
    desk.configure("plain", thread_prefix="", metadata={"graph_id": "plain"})
    for number, thread_id in enumerate(IDS):
        desk.start(thread_id=thread_id, payload=f"Question {number}?", metadata={"graph_id": "plain"})

    for number, thread_id in enumerate(IDS):
        for path in (thread_path(thread_id), f"/threads/{quote(thread_id, safe='')}/"):
            assert as_ana.get(path).heading == f"Question {number}?", path
    page = as_ana.get().follow("#start")
    for _ in IDS:
        page = page.press("#approve")
    desk.deliver()
    assert [len(desk.notes("effect", thread_id)) for thread_id in IDS] == [1] * len(IDS)


def test_an_unknown_thread_and_a_hidden_one_look_the_same(desk, rita):
    desk.configure("plain", reviewers=["brokers"])
    outsider = Visitor(rita)
    unknown = outsider.get(thread_path("plain/1"))
    pause = desk.pause()

    hidden = outsider.open(pause)

    assert (hidden.status, hidden.pane.text) == (404, unknown.pane.text)
    assert "Sample" not in outsider.get("/live/", pause=pause.id, done=pause.id).html
    assert "Sample" not in outsider.get("/bulk/", pause=pause.id).html


def test_a_link_to_a_thread_that_moved_on_says_what_happened(desk, as_ana):
    pause = desk.pause()
    desk.delete(pause.thread_id)

    page = as_ana.get(thread_path(pause.thread_id))

    assert page.one("#standing").text == "This pause was withdrawn. The thread was deleted."
    assert page.buttons == set()


def test_junk_in_an_address_is_ignored_or_refused(desk, as_ana):
    pause = desk.pause()
    names = ["show", "graph", "action", "q", "after", "pause", "done", "seen", "view", "digest", "id"]
    for path in ("/", "/live/", "/bulk/", "/threads/", "/threads/plain%2F1/"):
        for junk in JUNK:
            assert as_ana.client.get(path, dict.fromkeys(names, junk)).status_code in (200, 404), (path, junk)
    for junk in JUNK:
        assert as_ana.client.get("/", {"q": junk}).status_code == 200
    assert as_ana.client.get("/threads/%00/").status_code == 404
    assert as_ana.client.get("/threads/%ff/?q=%ff").status_code == 404
    assert as_ana.open(pause).status == 200


def test_junk_in_a_form_is_refused_and_records_nothing(desk, otto, client):
    pause = desk.pause()
    client.force_login(otto)
    for junk in JUNK:
        sent = dict.fromkeys(["verdict", "task", "token", "to", "item"], junk) | {"digest": pause.digest}
        for door in ("verdict", "recover", "claim"):
            assert client.post(f"/pauses/{pause.id}/{door}/", sent | {"claim": "assign"}).status_code == 422
        assert client.post("/bulk/", sent).status_code == 422
    for kind in ("approve", "edit", "answer"):
        sent = {"verdict": kind, "digest": pause.digest, "notes": "\0"}
        assert client.post(f"/pauses/{pause.id}/verdict/", sent).status_code == 422
    assert not Verdict.objects.exists()
