"""`mobsim settings` and `mobsim tables`: the manual's reference pages."""


def settings() -> None:
    """Print every setting, with its default and meaning, as Markdown."""
    from mobsim.settings.reference import reference_lines

    print(*reference_lines(), sep="\n", end="")


def tables() -> None:
    """Print every table and feature, with its meaning, as Markdown."""
    from mobsim.output.reference import reference_lines

    print(*reference_lines(), sep="\n")
