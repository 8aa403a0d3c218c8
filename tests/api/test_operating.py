from prometheus_client.parser import text_string_to_metric_families
from psycopg.conninfo import make_conninfo

from reviews.models import Heartbeat, Pause
from reviews.workflow import agents


def test_a_list_is_the_inbox_by_default_and_a_threads_list_is_its_history(desk, api, ana):
    done, *waiting = desk.settle(desk.pause()), desk.pause(), desk.pause()
    caller = api(ana)
    first = caller.get("pauses", limit=1).json()
    second = caller.get("pauses", limit=1, cursor=first["next"]).json()

    assert [item["id"] for item in first["items"] + second["items"]] == [str(pause.id) for pause in waiting]
    assert second["next"] is None
    assert caller.get("pauses", thread_id=done.thread_id).json()["items"][0]["status"] == "delivered"
    for bad in ({"cursor": "x"}, {"status": "x"}, {"thread_id": "\0"}, {"limit": 0}):
        assert caller.get("pauses", **bad).status_code == 422


def test_an_outage_is_not_an_empty_list(db, api, ana):
    Heartbeat.objects.bulk_create([Heartbeat("worker"), Heartbeat(Heartbeat.WATCHER, error="Out of reach.")])
    refused = api(ana).get("pauses")
    assert (refused.status_code, "Out of reach." in refused.json()["detail"]) == (503, True)


def test_a_claim_holds_until_it_is_taken_over_or_released(desk, api, ana, omar):
    pause = desk.pause()
    path = f"pauses/{pause.id}/claim"
    assert api(ana).post(path, "").json()["claimed_by"] == ana.email
    assert [api(omar).post(path).status_code, api(omar).decide(pause).status_code] == [409, 409]
    assert api(omar).post(path, take_over=True).json()["claimed_by"] == omar.email
    assert api(omar).delete(path).json()["claimed_by"] is None


def test_an_operator_continues_a_failed_run_once(desk, api, otto):
    desk.cue("finish", "raise-once")
    path, caller = f"pauses/{desk.settle(desk.pause()).id}/recovery", api(otto)
    trouble = caller.get(path).json()

    orders = [caller.post(path, task="continue", token=trouble["token"]).status_code for _ in range(2)]
    desk.deliver()

    assert "told to raise" in trouble["error"]
    assert (orders, Pause.objects.get().status, len(desk.notes("effect"))) == ([202, 409], "delivered", 1)


def test_the_sweep_lists_and_ends_only_when_told_to(desk, api, otto):
    desk.pause()
    caller = api(otto)
    assert caller.post("sweep").json()["items"] == []
    assert caller.post("sweep", older_than="48").json()["field"] == "older_than"
    assert [item["fate"] for item in caller.post("sweep", older_than="0s").json()["items"]] == ["stale"]
    assert caller.post("sweep", older_than="0s", end=True).json()["items"][0]["fate"] == "ending"
    desk.deliver()
    assert (Pause.objects.get().status, desk.notes("effect")) == ("ended", [])


def test_metrics_count_open_pauses(desk, api, otto):
    desk.pause()
    families = text_string_to_metric_families(api(otto).client.get("/metrics").text)
    figures = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert figures["pausedesk_pauses", "plain", "pending"] == 1
    assert figures["pausedesk_pauses", "plain", "failed"] == figures["pausedesk_workers",] == 0


def test_without_the_checkpointer_the_stored_copy_is_served_and_says_so(desk, api, ana, settings):
    pause, caller = desk.pause(), api(ana)
    nowhere = make_conninfo(desk.url, dbname="no_such_database")
    settings.ENV = settings.ENV.model_copy(update={"checkpoints_url": nowhere})

    read = caller.get(f"pauses/{pause.id}").json()

    assert (read["live"], bool(read["warning"]), read["digest"]) == (False, True, pause.digest)
    assert caller.get("pauses", thread_id="plain/unseen").status_code == 503
    agents.checkpoints().pool.close()
