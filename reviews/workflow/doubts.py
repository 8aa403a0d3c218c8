"""Tables of pausedesk.toml that do not apply to a pause, but may have been meant to.

A table is found by its name, so a slip there would drop its second signature without a word.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from django.conf import settings

from reviews.config import keys
from reviews.config.schema import GraphConfig, Rules
from reviews.payloads.diff import MISSING, find
from reviews.payloads.names import LONGEST, alike, letters, words
from reviews.payloads.proposals import Action, envelope_of
from reviews.payloads.values import leaves
from reviews.runtime.shapes import Shape
from reviews.workflow.terms import Terms

ONE_SIGNATURE = " Where one signature is enough, write signatures = [] in the node's table."


@dataclass(frozen=True, slots=True)
class Doubt:
    text: str = ""
    may_reject: bool = True  # not if the format is in doubt: under another, a reject could approve


def doubt_about(terms: Terms, shape: Shape | None) -> Doubt:
    graph = settings.CONFIG.graphs.get(terms.graph)
    if not graph or not shape:
        return Doubt()
    found = [*_over_nodes(terms, graph, shape), *_over_actions(terms, graph, shape)]
    may_reject = bool(envelope_of(terms.question.payload)) or not any("format" in lost for _, lost in found)
    return Doubt(found[0][0], may_reject) if found else Doubt()


def _over_nodes(terms: Terms, graph: GraphConfig, shape: Shape) -> Iterator[tuple[str, set[str]]]:
    for node, rules in graph.nodes.items() if terms.nodes else ():
        if node in terms.nodes or not rules.safeguards:
            continue
        own = _table(terms, "nodes", terms.nodes[-1])
        if node not in shape.all_nodes:
            is_near = any(alike(node, name) for name in terms.nodes if name not in graph.nodes)
            if lost := rules.safeguards if is_near else rules.safeguards & {"signatures"}:
                text = (
                    f"This graph has no node {node}, so {_skipped(terms, 'nodes', node, lost)} "
                    f"In pausedesk.toml, correct that name or remove the table. This pause's table is {own}."
                )
                yield text, lost
        elif node in shape.quiet_nodes and any(
            "signatures" in _unsettled(terms, graph, rules, action) for action in terms.actions
        ):
            text = (
                f"The node {node} does not pause, so {_skipped(terms, 'nodes', node, {'signatures'})} "
                f"In pausedesk.toml, move them to {own}.{ONE_SIGNATURE}"
            )
            yield text, {"signatures"}


def _over_actions(terms: Terms, graph: GraphConfig, shape: Shape) -> Iterator[tuple[str, set[str]]]:
    named = {action.name: action for action in terms.actions}
    for table, rules in graph.actions.items():
        for name, action in named.items() if rules.safeguards else ():
            if name and name not in graph.actions and _is_misspelt(table, name, shape):
                own = _table(terms, "actions", name)
                text = (
                    f"This action is named {name}, so {_skipped(terms, 'actions', table, rules.safeguards)} "
                    f"In pausedesk.toml, rename that table to {own}. "
                    f"If they are different actions, add an empty table {own}."
                )
                yield text, rules.safeguards
            elif table not in named and (lost := _unclaimed(terms, graph, shape, table, action)):
                own = _table(terms, "nodes", terms.nodes[-1])
                said = action.public_name or ("another action" if name else "no action")
                text = (
                    f"This pause may be for {table}, but its payload names {said}, "
                    f"so {_skipped(terms, 'actions', table, lost)} In pausedesk.toml, set "
                    f"{' and '.join(sorted(lost))} under {own} too, or name the action in the payload."
                )
                yield text + ONE_SIGNATURE * ("signatures" in lost), lost


def _is_misspelt(table: str, name: str, shape: Shape) -> bool:
    """Two names that the graph's own code uses are two actions, however alike."""
    return letters(table) == letters(name) or (not {table, name} <= shape.names and alike(table, name))


def _unclaimed(terms: Terms, graph: GraphConfig, shape: Shape, table: str, action: Action) -> set[str]:
    """The table's safeguards, if this may be its action under no name or another."""
    rules = graph.actions[table]
    lost = _unsettled(terms, graph, rules, action)
    if not lost or not terms.nodes or envelope_of(terms.question.payload):
        return set()
    if action.name:
        return lost if table in terms.nodes or table in _texts(terms) else set()
    if _is_hinted(terms, table, action):
        return lost
    # A name that is nowhere in the code may be the author's word for this very pause.
    may_be_it = table not in shape.names and terms.rules.format not in ("text", "choice")
    return lost & {"signatures"} if may_be_it or _has_amount(rules, action) else set()


def _unsettled(terms: Terms, graph: GraphConfig, rules: Rules, action: Action) -> set[str]:
    """The safeguards in `rules` that this action lacks, and that none of its own tables decides."""
    own = [*map(graph.nodes.get, terms.nodes), graph.actions.get(action.name or "")]
    open_keys = rules.safeguards.difference(*(layer.model_fields_set for layer in own if layer))
    return {key for key in open_keys if getattr(rules, key) != getattr(terms.rules_for(action), key)}


def _is_hinted(terms: Terms, table: str, action: Action) -> bool:
    asked = action.args if isinstance(action.args, str) else action.description
    return (
        any(alike(table, node) for node in terms.nodes)
        or letters(table) in map(letters, _texts(terms))
        or f" {' '.join(words(table))} " in f" {' '.join(words(asked[:2000]))} "
    )


def _has_amount(rules: Rules, action: Action) -> bool:
    return any(rule.field and find(action.args, rule.field) is not MISSING for rule in rules.signatures)


def _texts(terms: Terms) -> set[str]:
    return {leaf for leaf in leaves(terms.question.payload) if type(leaf) is str and len(leaf) <= LONGEST}


def _skipped(terms: Terms, kind: str, name: str, lost: set[str]) -> str:
    return f"the {' and '.join(sorted(lost))} under {_table(terms, kind, name)} would be skipped."


def _table(terms: Terms, kind: str, name: str) -> str:
    return f"[{keys.key('graphs', terms.graph, kind, name)}]"
