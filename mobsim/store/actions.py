"""What a reaction does with a message: log it, send it through Apprise, or call a plug-in."""

import logging
import os
import runpy
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import SecretStr

from mobsim.settings.store import Reaction
from mobsim.store.events import Message
from mobsim.support import plugins
from mobsim.support.errors import InputError, without_urls

if TYPE_CHECKING:
    from apprise import Apprise

Send = Callable[[Message], object]
"""Delivers a message, or raises."""

Action = Callable[[str], Send | None]
"""How to reach the recipient of a message about a person. None if there is nobody to tell."""


def action_of(name: str, reaction: Reaction) -> Action:
    """The action of the reaction `name`. A faulty one is refused now, before anything is ingested."""
    if reaction.notify_person is not None:
        urls = reaction.notify_person.items()
        return {person: _notifier(url, f"reactions.{name}.notify_person.{person}") for person, url in urls}.get
    if reaction.notify is not None:
        send = _notifier(reaction.notify, f"reactions.{name}.notify")
    elif reaction.log is not None:
        send = partial(_log, reaction.log.expanduser())
    else:
        send = _plug_in(reaction.call or "", f"reactions.{name}.call")
    return lambda _: send


def _log(path: Path, message: Message) -> None:
    text = "".join(letter if letter.isprintable() else " " for letter in message.text)
    line = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {message.id} {text}"
    if str(path) == "-":
        print(line, file=sys.stderr, flush=True)
        return
    with open(path, "a", encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
        print(line, file=file, flush=True)
        if path.is_file():
            os.fsync(file.fileno())


def _notifier(url: SecretStr, setting: str) -> Send:
    try:
        from apprise import Apprise, AppriseAsset
    except ImportError:
        raise InputError(f"{setting}: notifications need the extra `notify`. Install it.") from None
    logging.getLogger("apprise").propagate = False  # its records quote URLs
    service = Apprise(asset=AppriseAsset(http_redirects=False))  # following one would drop the message, and succeed
    if not service.add(url.get_secret_value()):
        raise InputError(f"{setting}: Apprise does not know this URL. For a webhook, write jsons://host/path.")
    return partial(_notify, service)


def _notify(service: "Apprise", message: Message) -> None:
    if not service.notify(message.text, title=f"mobsim {message.event} {message.id}", body_format="text"):
        raise ConnectionError("the service could not be reached, or it refused or redirected the message")


def _plug_in(spelling: str, setting: str) -> Send:
    file, _, name = spelling.rpartition(":")
    try:
        send: Send | None = runpy.run_path(file).get(name) if file else plugins.load("reaction", name)
    except InputError as error:
        raise InputError(f"{setting}: {error} Or write FILE.py:function.") from None
    except Exception as error:
        raise InputError(f"{setting}: {spelling} could not be loaded: {describe(error)}.") from None
    if not callable(send):
        raise InputError(f"{setting}: {spelling} is not a function.")
    return send


def describe(error: BaseException) -> str:
    return without_urls(f"{type(error).__name__}: {error}").partition("\n")[0][:300]
