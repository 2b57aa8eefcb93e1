"""Themes, and the named inks that panels draw with."""

from functools import cache

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

DARK = Theme(
    "mobsim-dark",
    primary="#7aa2f7",
    secondary="#bb9af7",
    accent="#7aa2f7",
    success="#8fd18a",
    warning="#e8b765",
    error="#f7768e",
    foreground="#d5dbee",
    background="#14161f",
    surface="#1d2130",
    panel="#282d42",
)
LIGHT = Theme(
    "mobsim-light",
    primary="#2459c4",
    secondary="#7a3fc0",
    accent="#2459c4",
    success="#237a35",
    warning="#985f00",
    error="#c2253f",
    foreground="#22273a",
    background="#fafafc",
    surface="#eceef5",
    panel="#dde1ee",
    dark=False,
)

# On a dark and on a light background.
_HUES = {
    "green": ("#8fd18a", "#237a35"),
    "teal": ("#4fd6c8", "#00796f"),
    "orange": ("#ff9e64", "#b84e00"),
    "yellow": ("#e6d36a", "#857000"),
    "pink": ("#f090d0", "#b02a86"),
    "blue": ("#7aa2f7", "#2459c4"),
    "violet": ("#bb9af7", "#7a3fc0"),
    "grey": ("#a0a7bd", "#5c6378"),
}
_ATTRIBUTES = ("bold", "italic", "underline", "reverse")


class Palette:
    """An ink is words: a colour, `on-COLOUR` for a wash of it as the background, and attributes. Later words win."""

    def __init__(self, theme: Theme) -> None:
        colours = theme.to_color_system().generate()
        self._background, text = Color.parse(colours["background"]), Color.parse(colours["foreground"])
        roles = {"accent": "primary", "good": "success", "warn": "warning", "bad": "error"}
        self._colours = {
            "text": text,
            "dim": self._background.blend(text, 0.62),
            "faint": self._background.blend(text, 0.3),
            **{ink: Color.parse(colours[role]) for ink, role in roles.items()},
            **{hue: Color.parse(pair[not theme.dark]) for hue, pair in _HUES.items()},
        }
        self.style = cache(self._style)

    def _style(self, ink: str, is_opaque: bool = True) -> Style:
        """Unless it `is_opaque`, the style has no background, and shows that of the widget."""
        colour, background, attributes = self._colours["text"], self._background, []
        for word in ink.split():
            if word in _ATTRIBUTES:
                attributes.append(word)
            elif word == "ahead":  # weeks that the replay has not reached
                colour = colour.blend(self._background, 0.5)
            elif word.startswith("on-"):
                background = background.blend(self._colours[word.removeprefix("on-")], 0.22)
            else:
                colour = self._colours[word]
        colours = Style.from_color(colour.rich_color, background.rich_color if is_opaque else None)
        return colours + Style.parse(" ".join(attributes) or "none")
