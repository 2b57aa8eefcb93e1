"""Driving the app through Textual's pilot."""

import asyncio
import functools
import time
from contextlib import asynccontextmanager
from pathlib import Path

from textual import events

from mobsim.settings import Settings
from mobsim.tui.app import Mobsim
from mobsim.tui.request import Request, Spot
from mobsim.tui.scene import Scene

SMALL, LARGE = (80, 24), (160, 48)


def piloted(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(test(*args, **kwargs))

    return run


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def scene(self):
        return self.app.main.player.scene

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    @property
    def told(self):
        return [note.message for note in self.app._notifications]

    def row(self, label):
        """The marks of a timeline row."""
        axis = self.scene.week_axis(self.app.size.width - 4)
        lines = (line[2:] for line in self.text.splitlines())
        line = next(line for line in lines if line.removeprefix("Alarms: ").lower().startswith(f"{label.lower()} "))
        return line[axis.left : axis.right].split()

    async def until(self, condition):
        deadline = time.monotonic() + 180  # a first run compiles the kernels
        while not condition():
            assert self.app.is_running, self.app.return_value
            assert time.monotonic() < deadline, self.text
            await asyncio.sleep(0.02)
        await self.pilot.pause()

    async def settle(self):
        await self.until(lambda: not self.scene.busy or self.app.return_value)

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    async def enter(self, key, text):
        """Open a dialog, type the text and accept it."""
        await self.pilot.press(key)
        self.app.focused.value = str(text)
        await self.pilot.pause()
        await self.press("enter")

    async def inject(self, kind, size="", wait=True):
        await self.pilot.press("i")
        self.app.focused.value = kind
        await self.pilot.pause()
        await self.pilot.press("enter", *str(size))
        await (self.press if wait else self.pilot.press)("enter")

    def spot(self, text):
        y, line = next((y, line) for y, line in enumerate(self.text.splitlines()) if text in line)
        return line.index(text), y

    async def click(self, text, times=1):
        """As a terminal sends it, which the pilot's own click is not."""
        spot, now = self.spot(text), time.monotonic()
        for kind in (events.MouseDown, events.MouseUp) * times:
            event = kind(None, *spot, 0, 0, 1, False, False, False, *spot)
            event.time = now
            self.app.post_message(event)
            await self.pilot.pause()
        await self.settle()


@asynccontextmanager
async def launched(source="fixed", size=SMALL, person=None, week=None, view=None, keys=None, scene=None, **request):
    request = Request((Path(source),) if source else (), **{"settings": Settings(), **request})
    app = Mobsim(request, Spot(person, week, view), scene or Scene(), keys or {})
    app.NOTIFICATION_TIMEOUT = 3600  # messages are checked, however slow the machine
    async with app.run_test(size=size) as pilot:
        user = User(app, pilot)
        await user.until(lambda: app.return_value or (user.scene.replay.request is request and not user.scene.busy))
        yield user
