"""The preview sentence for a command, with the few arguments that tell it from the next one."""

import re
from dataclasses import replace

from reviews.payloads import lexicon
from reviews.payloads.diff import MISSING, find
from reviews.payloads.phrases import Phrase, join, listed, spelled
from reviews.payloads.proposals import PATH_KEYS
from reviews.payloads.text import one_line
from reviews.payloads.values import CONTAINERS, Value, as_text

_SENDING = frozenset(
    {"send", "resend", "forward", "email", "mail", "wire", "transfer", "pay", "remit", "ship", "post"}
)
_PAYING = frozenset({"send", "wire", "transfer", "pay", "remit", "refund", "withdraw", "deposit", "disburse"})
_MONEY = frozenset({"money", "funds", "payment", "transfer", "amount", "cash"})
_RECIPIENTS = ("to", "recipient", "recipients", "payee", "beneficiary", "to_email", "to_account")
# What a bare verb acts on, where the arguments name one such thing.
_USUAL_OBJECTS = {
    "refund": ("order", "invoice", "payment", "charge"),
    "pay": ("invoice", "bill"),
    "ship": ("order",),
    "deploy": ("release", "version"),
}
_NUMBERED = frozenset({"order", "invoice", "ticket", "release", "version", "account", "claim", "booking"})
_IDENTIFIER = re.compile(r"(?=\D*\d)[\w#./-]{1,40}")
_NAMING_KEYS = {"file": PATH_KEYS, "directory": PATH_KEYS, "folder": PATH_KEYS} | {
    noun: (noun, f"{noun}_name") for noun in ("branch", "bucket", "database", "table")
}


def shown(value: Value) -> str:
    """A scalar or a list of scalars, verbatim, for use in a sentence; else ""."""
    if isinstance(value, list) and not any(isinstance(item, CONTAINERS) for item in value[:3]):
        return listed([shown(item) for item in value[:3]], len(value))
    if value is MISSING or value is None or isinstance(value, CONTAINERS):
        return ""
    # In a sentence, backticks mark a name and are not shown. A value must keep its own.
    return one_line(as_text(value), 80).replace("`", "⟨U+0060⟩")


def preview_of(phrase: Phrase, args: Value) -> str:
    """As in "This email will be sent to dana@example.com". `args` is MISSING where no value may appear."""
    if phrase.verbs[0] in lexicon.ACTIVE_VERBS:
        return join("The agent will", phrase.verb(), phrase.thing("the"), phrase.tail) + "."
    thing = phrase.thing() or "this"
    subject = _identified(phrase, args) or _money(phrase, args) or thing[0].upper() + thing[1:]
    tail = phrase.tail or _destination(phrase, args)
    return join(subject, "will be", phrase.verb(lexicon.participle), tail).removesuffix(".") + "."


def _destination(phrase: Phrase, args: Value) -> str:
    verb = phrase.verbs[-1]
    # In `pay_vendor` and `email_customer`, the object is the recipient already.
    if verb not in _SENDING or (verb in ("pay", "email", "mail") and not _moves_money(phrase)):
        return ""
    # Outside a chat, a channel is a means, such as "sms".
    keys = (*_RECIPIENTS, "channel") if verb == "post" else _RECIPIENTS
    recipient = next(filter(None, (shown(find(args, key)) for key in keys)), "")
    given = [found for key in ("cc", "bcc") if (found := find(args, key)) is not MISSING and found]
    copies = [one for found in given for one in (found if isinstance(found, list) else [found])]
    # To name one recipient and pass over the copies would mislead.
    copied = f", with a copy to {shown(copies) or 'others'}" if copies else ""
    return recipient and f"to {recipient}{copied}"


def _moves_money(phrase: Phrase) -> bool:
    verb = phrase.verbs[-1]
    return verb in _PAYING and (_MONEY.issuperset(phrase.noun) if phrase.noun else verb != "send")


def _money(phrase: Phrase, args: Value) -> str:
    """A whole number is given no currency: payment APIs count in cents, and 4999 may be 49.99."""
    amount = find(args, "amount")
    text = "" if isinstance(amount, bool | list) or not _moves_money(phrase) else shown(amount)
    if text.lstrip("-").isdigit():
        return f"An amount of {text}"
    return text and join(text, shown(find(args, "currency")))


def with_object(phrase: Phrase, args: Value) -> Phrase:
    """A bare `refund`, with an order among its arguments, refunds that order, or else its amount."""
    usual = () if phrase.noun else _USUAL_OBJECTS.get(phrase.verbs[-1], ())
    completed = [replace(phrase, noun=(noun,)) for noun in usual]
    if not phrase.noun and _moves_money(phrase) and find(args, "amount") is not MISSING:
        phrase = replace(phrase, noun=("amount",))
    return next((whole for whole in completed if _identified(whole, args)), phrase)


def _identified(phrase: Phrase, args: Value) -> str:
    """The object with its number or name, as in "Order 000912"; or nothing."""
    noun = phrase.noun
    if not noun or phrase.plural or lexicon.QUANTIFIERS.intersection(noun):
        return ""
    # In `set_price(price="25")`, the bare key holds the new value and identifies nothing.
    bare = ("",) if noun[-1] in _NUMBERED else ()
    for suffix in ("_id", "_no", "_number", *bare):
        if _IDENTIFIER.fullmatch(text := shown(find(args, "_".join(noun) + suffix))):
            name = spelled(noun)
            return f"{name[0].upper()}{name[1:]} {text}"
    # To `update_issue`, a title is a new value.
    titled = ("title",) if phrase.verbs[-1] in ("create", "publish", "schedule") else ()
    keys = _NAMING_KEYS.get(noun[-1], titled)
    names = [found for key in keys if (found := find(args, key)) is not MISSING]
    is_one = len(names) == 1 and isinstance(names[0], str) and names[0].strip()
    return f"The {spelled(noun)} “{shown(names[0])}”" if is_one else ""
