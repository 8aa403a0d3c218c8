"""Whatever a project exports, a thread that its own process paused is resumed."""

import pytest

TENANT = {"configurable": {"tenant": "north"}}


def test_every_graph_of_the_sample_project_loads(team):
    assert {name: found.error for name, found in team.runners.current().loaded.items() if found.error} == {}


def test_each_kind_of_export_is_resumed_by_its_own_graph(team):
    kinds = "builder async_builder compiled in_memory unsaved lasting configured Shop.graph factory"
    kinds += " async_factory with_saver with_settings async_for_a_run"
    threads = {team.start(kind, made_by="builder"): kind for kind in kinds.split()}

    outcomes = {pause.graph: team.carry_out(pause) for pause in team.pending()}

    assert outcomes == {kind: [True] for kind in threads.values()}


@pytest.mark.parametrize("graph", ["with_config", "async_with_config", "with_runtime"])
def test_a_factory_is_given_the_runs_config(team, graph):
    assert team.carry_out(team.pause(graph, made_by="builder", config=TENANT)) == [[True, "north"]]


@pytest.mark.parametrize("graph", ["manager", "async_manager"])
def test_a_context_manager_is_open_during_the_run(team, graph):
    assert team.carry_out(team.pause(graph, made_by="builder")) == [[True, "open"]]


@pytest.mark.parametrize("graph", ["functional", "async_functional"])
def test_the_functional_api_is_resumed(team, graph):
    assert team.carry_out(team.pause(graph), "reject") == [False]


def test_an_async_router_makes_the_run_async(team):
    assert team.carry_out(team.pause("async_router")) == [True, "routed"]


def test_the_projects_env_file_is_loaded_and_set_variables_win(team):
    assert team.carry_out(team.pause("variables", made_by="builder")) == [[True, ["north", True]]]
