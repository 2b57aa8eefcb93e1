"""`mobsim settings`."""


def settings() -> None:
    """List every setting with its default and meaning, as Markdown."""
    from mobsim.settings.reference import reference_lines

    print(*reference_lines(), sep="\n", end="")
