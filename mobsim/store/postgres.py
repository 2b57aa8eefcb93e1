"""Making every PostgreSQL database behave alike, whatever its encoding and its settings for dates and numbers."""

import codecs
import re
from typing import Any

from psycopg import Connection
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader

# A character that the database cannot hold, such as NUL, or ł in LATIN1, is written as \u{142} and read back whole.
_ESCAPED = re.compile(r"\\u\{([0-9a-f]{1,5}|10[0-9a-f]{4})\}")
_NEEDS_ESCAPE = re.compile(rf"\0|\\(?={_ESCAPED.pattern[2:]})")


def _escape(letters: str) -> str:
    return "".join(f"\\u{{{ord(letter):x}}}" for letter in letters)


def _escape_unencodable(error: Any) -> tuple[str, int]:
    return _escape(error.object[error.start : error.end]), error.end


codecs.register_error("mobsim.escape", _escape_unencodable)


def prepare(connection: Connection[Any], _record: object) -> None:
    """Set up a new connection before SQLAlchemy uses it."""
    server = connection.info.parameter_status("server_encoding")
    connection.execute(
        f"SET client_encoding = '{'UTF8' if server == 'SQL_ASCII' else server}';"  # SQL_ASCII takes any bytes
        "SET DateStyle = 'ISO'; SET TimeZone = 'UTC'; SET extra_float_digits = 3"
    )
    connection.commit()
    encoding = connection.info.encoding

    class TextDumper(Dumper):
        def dump(self, text: str) -> bytes:
            return _NEEDS_ESCAPE.sub(lambda found: _escape(found[0]), text).encode(encoding, "mobsim.escape")

    class TextLoader(Loader):
        def load(self, data: Buffer) -> str:
            text = str(data, encoding)
            return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text) if "\\" in text else text

    connection.adapters.register_dumper(str, TextDumper)
    connection.adapters.register_loader("text", TextLoader)
