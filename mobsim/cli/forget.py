"""`mobsim forget`."""

from typing import Annotated

from typer import Argument

from mobsim.cli import options


def forget(person: Annotated[str, Argument(metavar="PERSON", help="Their user_id.")], store: options.Store) -> None:
    """Remove a person from a store, with all that it holds about them."""
    from mobsim.cli.console import say
    from mobsim.store import forget as forgetting
    from mobsim.store import open_store

    weeks = forgetting.forget(open_store(store), person)
    say(f"Forgot {person}; weeks removed: {weeks:,}. Source files, exports and backups are not touched.")
