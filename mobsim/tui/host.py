"""What panels and commands may use of the app."""

from collections.abc import Callable, Mapping
from functools import partial

from textual.keys import format_key

from mobsim.charts.wording import one_line
from mobsim.support.errors import InputError
from mobsim.tui.drawing.canvas import Action
from mobsim.tui.drawing.palette import DARK, Palette
from mobsim.tui.painting import PaintedOnce
from mobsim.tui.player import Player
from mobsim.tui.request import Request, Spot
from mobsim.tui.scene import Scene
from mobsim.tui.session import Session


class Host(PaintedOnce, inherit_bindings=False):
    """The main screen, without what is on it: `player` holds the scene, and `session` asks for new replays."""

    def __init__(
        self,
        scene: Scene,
        request: Request,
        spot: Spot,
        commands: Mapping[str, Callable[["Host"], object]],
        keys: Mapping[str, str],
    ) -> None:
        """`commands` and `keys` are by the names that a keys file uses."""
        super().__init__()
        self.player = Player(scene, self, self.show)
        self.session = Session(request, spot, self.player, self)
        self.palette = Palette(DARK)
        self._commands, self._keys = commands, keys

    def show(self) -> None:
        """Bring what is on screen up to date with the scene."""
        raise NotImplementedError

    def focus_panel(self, name: str) -> None:
        """Focus the panel of that class name once it is shown, or with no name the view's usual one."""
        raise NotImplementedError

    def action_command(self, name: str) -> None:
        self.runner(name)()

    def runner(self, name: str) -> Action:
        """A command, ready to be run by a click."""
        return self.guarded(partial(self._commands[name], self))

    def guarded(self, action: Action) -> Action:
        """The action, with bad input ending in a message."""

        def run() -> None:
            try:
                action()
            except InputError as error:
                self.tell(str(error), is_error=True)

        return run

    def tell(self, text: str, is_error: bool = False) -> None:
        """Show a message for a few seconds."""
        self.notify(one_line(text), severity="error" if is_error else "information", markup=False)

    def key_for(self, name: str) -> str:
        """The first key of a command, as the screen writes it."""
        keys = self._keys[name]
        *modifiers, key = keys.partition(",")[0].strip().split("+") if keys[0] != "+" else ["+"]
        return "".join({"ctrl": "^", "shift": "⇧"}.get(each, f"{each}+") for each in modifiers) + format_key(key)
