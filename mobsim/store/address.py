"""Where a store is: a file or a database URL. Its password is never shown."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from mobsim.support.errors import InputError

_EXAMPLE = "postgresql://user:password@host/database"
_NO_FILE_NAME = re.compile(r"^[\w+]{2,}:/|^postgres\w*:|:[^/\\]*@|\b(password|dbname|host)\s*=", re.I)


@dataclass(frozen=True)
class Address:
    name: str  # safe to show
    url: URL = field(repr=False)
    path: Path | None  # of a SQLite file

    def redacted(self, text: str) -> str:
        """A driver's words, without any password that they repeat."""
        for secret in (self.url.password, self.url.query.get("password"), self.url.query.get("sslpassword")):
            if isinstance(secret, str) and secret:
                text = text.replace(secret, "***").replace(quote(secret, safe=""), "***")
        return text


def parse_address(store: str | Path) -> Address:
    text = str(store).strip()
    if not text:
        raise InputError("--store is empty. Give a file path or a database URL.")
    if not _NO_FILE_NAME.search(text):
        return _file(text)
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise InputError(f"--store is neither a file path nor a URL like {_EXAMPLE}.") from None
    backend = url.get_backend_name().lower()
    if backend == "sqlite" and url.database and url.database != ":memory:":
        return _file(url.database)
    if backend not in ("postgres", "postgresql"):
        raise InputError(f"--store: a store is a SQLite file or a PostgreSQL database, as in {_EXAMPLE}.")
    if "@" in f"{url.host}{url.database}" or any("@" in key for key in url.query):
        raise InputError("--store: in the URL's password, write @ as %40.")
    url = url.set(drivername="postgresql+psycopg")
    return Address(url.set(drivername="postgresql", query={}).render_as_string(hide_password=True), url, None)


def _file(name: str) -> Address:
    path = Path(name).expanduser().absolute()
    return Address(name, URL.create("sqlite", database=str(path)), path)
