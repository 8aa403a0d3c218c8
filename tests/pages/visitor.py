"""A browser without scripts: it follows a page's own links, and posts its own forms."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urlencode

from django.test import Client

from reviews.workflow.links import thread_path

VOID = {"input", "img", "meta", "link", "br", "hr"}


@dataclass(eq=False)
class Element:
    tag: str
    attributes: dict
    parent: "Element | None" = field(default=None, repr=False)
    children: list = field(default_factory=list, repr=False)

    def __getitem__(self, name):
        return self.attributes[name]

    @property
    def raw_text(self):
        return "".join(child if isinstance(child, str) else child.raw_text for child in self.children)

    @property
    def text(self):
        return " ".join(self.raw_text.split())

    def walk(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.walk()

    def all(self, selector):
        """By one `tag`, `#id` or `.class`."""
        if selector[0] == "#":
            return [one for one in self.walk() if one.attributes.get("id") == selector[1:]]
        if selector[0] == ".":
            return [one for one in self.walk() if selector[1:] in one.attributes.get("class", "").split()]
        return [one for one in self.walk() if one.tag == selector]

    def one(self, selector):
        found = self.all(selector)
        assert len(found) == 1, f"{len(found)} of {selector} in: {self.text[:2000]}"
        return found[0]

    @property
    def value(self):
        if self.tag == "textarea":
            return self.raw_text.removeprefix("\n")
        if self.tag == "select":
            options = self.all("option")
            chosen = next((one for one in options if "selected" in one.attributes), options[0])
            return chosen.attributes.get("value", chosen.text)
        return self.attributes.get("value", "")


class Parser(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.root = self.current = Element("document", {})
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        element = Element(tag, dict(attributes), self.current)
        self.current.children.append(element)
        self.current = self.current if tag in VOID else element

    def handle_endtag(self, tag):
        assert tag == self.current.tag, f"</{tag}> closes <{self.current.tag}>"
        self.current = self.current.parent

    def handle_data(self, data):
        self.current.children.append(data)


class Page(Element):
    def __init__(self, client, response):
        self.client, self.status, self.html = client, response.status_code, response.content.decode()
        super().__init__("document", {}, None, Parser(self.html).root.children)

    @property
    def pane(self):
        return self.one("#pane")

    @property
    def heading(self):
        return self.one("h1").text

    @property
    def queue(self):
        return [one.text for one in self.all(".preview")]

    @property
    def buttons(self):
        ids = {one.attributes.get("id") for one in self.pane.walk()}
        return ids & {"approve", "edit", "reject", "answer"}

    def follow(self, link):
        """By `#id`, or by the start of its text."""
        found = (
            self.all(link) if link[0] == "#" else [one for one in self.all("a") if one.text.startswith(link)]
        )
        return Page(self.client, self.client.get(found[0]["href"], follow=True))

    def press(self, button, typed=None):
        """By `#id`, or by the start of its text. `typed` is by an input's label or name."""
        found = self.all(button) if button[0] == "#" else self.all("button")
        pressed = next(one for one in found if button[0] == "#" or one.text.startswith(button))
        form = self._form_of(pressed)
        controls = [one for one in self.walk() if "name" in one.attributes and self._form_of(one) is form]
        sent = [(one["name"], one.value) for one in controls if one is pressed or _is_sent(one)]
        names = {one.text: one["for"] for one in self.all("label") if "for" in one.attributes}
        for label, text in (typed or {}).items():
            name = self.one(f"#{names[label]}")["name"] if label in names else label
            assert name in [one["name"] for one in controls], f"There is no input {label}."
            sent = [*(pair for pair in sent if pair[0] != name), (name, text)]
        body = urlencode([(name, text.replace("\r\n", "\n").replace("\n", "\r\n")) for name, text in sent])
        kind = "application/x-www-form-urlencoded"
        return Page(self.client, self.client.post(form["action"], body, kind, follow=True))

    def _form_of(self, element):
        if "form" in element.attributes:
            return self.one(f"#{element['form']}")
        while element is not None and element.tag != "form":
            element = element.parent
        return element


def _is_sent(control):
    if control.attributes.get("type") in ("radio", "checkbox"):
        return "checked" in control.attributes
    return control.tag != "button"


class Visitor:
    def __init__(self, user):
        self.client = Client(enforce_csrf_checks=True)
        self.client.force_login(user)

    def get(self, path="/", **query):
        return Page(self.client, self.client.get(path, query, follow=True))

    def open(self, pause):
        return self.get(thread_path(pause.thread_id, pause.id))
