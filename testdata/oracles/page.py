"""Reads a report as a browser would, for the tests."""

import base64
import io
from html.parser import HTMLParser

import numpy as np
from PIL import Image


class Page(HTMLParser):
    """The tags of a page, and the text, pictures and paths under each id."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.attributes: set[str] = set()
        self.text: dict[str, str] = {}
        self.pictures: dict[str, np.ndarray] = {}
        self.paths: dict[str, str] = {}
        self.open: list[tuple[str, str]] = [("", "")]
        with open(name, encoding="utf-8", errors="replace") as file:
            self.feed(file.read())
        assert len(self.open) == 1, self.open

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {key: value or "" for key, value in attrs}
        self.tags.add(tag)
        self.attributes.update(values)
        owner = values.get("id", tag if tag in ("title", "h1") else self.open[-1][1])
        if link := values.get("src", values.get("href")):
            kind, data = link.split(",")
            assert kind == "data:image/png;base64", kind
            self.pictures[owner] = np.array(Image.open(io.BytesIO(base64.b64decode(data))))
        if tag == "path":
            self.paths[owner + "." + values["class"]] = values["d"]
        if tag not in ("meta", "img"):
            self.open.append((tag, owner))

    def handle_endtag(self, tag: str) -> None:
        assert self.open.pop()[0] == tag, tag
        if tag == "th":
            self.handle_data(": ")

    def handle_data(self, data: str) -> None:
        owner = self.open[-1][1]
        self.text[owner] = self.text.get(owner, "") + data
