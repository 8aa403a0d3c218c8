import pytest

from reviews.payloads.choices import KINDS, ActionChoice, Choice
from reviews.payloads.encoding import decode, encode
from reviews.payloads.values import Invalid
from tests.payloads.case_formats import ANSWERS, CASES, EDIT_ACTIONS, EDITS, FORMATS, REJECT_NOTES
from tests.payloads.support import STAMP, edit, exact, format_of


def choose(name, verdict, format):
    if verdict == "edit":
        edited = edit(CASES[name]["value"], dict([EDITS[name]]), format.editable)
        assert edited.errors == {}
        actions = tuple(ActionChoice(*part) for part in EDIT_ACTIONS.get(name, ()))
        return Choice("edit", payload=edited.payload, actions=actions)
    if verdict == "answer":
        return Choice("answer", answer=ANSWERS[name])
    return Choice(verdict, REJECT_NOTES.get(name, "") if verdict == "reject" else "")


@pytest.mark.parametrize("verdict", KINDS)
@pytest.mark.parametrize("name", CASES)
def test_a_node_gets_exactly_what_it_expects_and_nothing_else_is_offered(name, verdict):
    format = format_of(CASES[name]["value"], FORMATS[name])
    expected = CASES[name]["expects"][verdict]
    assert (verdict in format.offers) == (expected is not None)
    if expected is None:
        with pytest.raises(Invalid, match="not on offer"):
            format.check(Choice(verdict))
        return
    checked = format.check(choose(name, verdict, format))
    stored = Choice.from_value(decode(encode(checked.to_value())))
    assert format.check(stored) == checked
    assert exact(format.resume(stored, STAMP)) == exact(expected["resume"])
