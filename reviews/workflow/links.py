"""The deep link to a thread."""

import re
from urllib.parse import quote, urlencode
from uuid import UUID

# Browsers resolve "." and ".." away, and proxies merge or refuse encoded slashes and control characters.
_UNSAFE_IN_A_PATH = re.compile(r"\A\.{0,2}\Z|[/\\\x00-\x1f\x7f]")


def thread_path(thread_id: str, pause_id: UUID | str | None = None) -> str:
    """`/threads/<id>/`, or `/threads/?id=<id>` for an id that might not survive in a path."""
    query = {"pause": str(pause_id)} if pause_id else {}
    if _UNSAFE_IN_A_PATH.search(thread_id):
        return f"/threads/?{urlencode({'id': thread_id} | query, quote_via=quote)}"
    return f"/threads/{quote(thread_id, safe='')}/" + (f"?{urlencode(query)}" if query else "")
