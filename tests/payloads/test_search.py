import pytest
from pydantic import SecretStr

from reviews.payloads.search import MAX_WORD_LENGTH, MAX_WORDS, words

PAYLOAD = {
    "to": "Dana@Example.com",
    "lines": [{"sku": "TW-20931", "qty": 40}],
    "note": "Café STRAßE 明日は閉店します",
}


@pytest.mark.parametrize(
    "query", ["dana@example.com", "tw-20931", "40", "cafe", "strasse", "閉店", "店", "ＴＷ"]
)
def test_a_query_finds_what_the_payload_says(query):
    assert set() < set(words(query)) <= set(words("thread-1", PAYLOAD))


def test_secrets_bytes_and_images_are_left_out():
    hidden = {
        "a": SecretStr("x1"),
        "b": b"x2",
        "c": "see data:image/png;base64,x3",
        "api_key": "x4",
        "d": "See\0",
    }
    assert words(hidden) == ["see"]


def test_a_long_text_is_bounded_and_does_not_crowd_out_a_short_field():
    found = words({"body": "x" * 500 + " ".join(f"w{n}" for n in range(50_000)), "order": "000912"})
    assert (len(found), max(map(len, found)), found[0]) == (MAX_WORDS, MAX_WORD_LENGTH, "000912")
