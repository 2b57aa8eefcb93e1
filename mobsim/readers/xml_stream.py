"""XML of any size, one element at a time. Entities are never expanded or fetched."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from mobsim.readers.base import File, WatchedStream

Element = Any


def has_root(head: bytes, name: str) -> bool:
    """Whether this is the start of XML whose outermost element has that name."""
    if not head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
        return False
    without_comments = re.sub(rb"(?s)<!--.*?(?:-->|$)", b"", head.replace(b"\0", b""))
    first = re.search(rb"<(?:\w+:)?([A-Za-z][\w.-]*)[\s>/]", without_comments)
    return first is not None and first[1] == name.encode()


def elements(file: File, *names: str) -> Iterator[tuple[str, Element]]:
    """Each element of these names, in any namespace, once it is complete. It is emptied afterwards."""
    with file.path.open("rb") as raw:
        raw.seek(len(file.head) - len(file.head.lstrip()))  # a blank line before the declaration
        stream = WatchedStream(file, raw)
        tags = [f"{{*}}{name}" for name in names]
        parsed = etree.iterparse(
            stream, tag=tags, resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
        )
        previous = None
        try:
            for _, element in parsed:
                yield element.tag.rpartition("}")[2], element
                element.clear()
                # The parser may still need the latest element, so the one before it goes.
                if previous is not None and (parent := previous.getparent()) is not None:
                    parent.remove(previous)
                previous = element
        except etree.XMLSyntaxError as error:
            if not stream.has_ended:
                problem = f"not valid XML ({error.msg.partition(', line')[0]}). Export or copy it again."
                raise file.error(f"line {error.lineno}", problem) from None
            file.cut_short(error.lineno)
