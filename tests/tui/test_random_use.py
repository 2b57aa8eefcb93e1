"""Seeded keys, clicks and resizes, without waiting for anything to load."""

from random import Random

import pytest
from textual import events

from mobsim.tui.app import Mobsim
from mobsim.tui.drawing.canvas import Canvas
from mobsim.tui.keys import default_keys
from mobsim.tui.panels.base import Picture
from mobsim.tui.request import Request, Spot
from mobsim.tui.scene import Scene
from tests.tui.driver import User, launched, piloted

KEYS = [keys.split(",")[0] for name, keys in default_keys().items() if name not in ("quit", "palette")]
SIZES = [(80, 24), (160, 48), (130, 36), (40, 12), (12, 5), (1, 1), (220, 20), (60, 70)]


async def use_at_random(source, seed, steps=150):
    rng = Random(seed)
    app = Mobsim(Request((source,)), Spot(), Scene(), {})
    async with app.run_test() as pilot:
        user = User(app, pilot)
        for step in range(steps):
            if step == 15:
                await user.until(lambda: user.scene.replay.user_ids)
            spot, roll = (rng.randrange(app.size.width), rng.randrange(1, max(2, app.size.height - 1))), rng.random()
            if app.screen is not app.main and roll < 0.6:
                app.post_message(events.Key(rng.choice(["enter", "escape", "escape", "down"]), None))
            elif roll < 0.72:
                app.post_message(events.Key(rng.choice(KEYS), None))
            elif roll < 0.92:
                kinds = [events.MouseScrollUp] if roll < 0.76 else [events.MouseDown, events.MouseUp]
                for kind in kinds:
                    app.post_message(kind(None, *spot, 0, 0, 1, False, False, False, *spot))
            else:
                await pilot.resize_terminal(*rng.choice(SIZES))
            await pilot.pause(0.001)
            assert "\x1b" not in user.text
        await user.settle()
        assert app.return_value is None
        assert "Traceback" not in user.scene.error


@piloted
async def test_every_panel_draws_in_any_room(fixed):
    rng = Random(3)
    async with launched(size=(200, 50)) as user:
        for user_id in user.scene.replay.user_ids * 4:
            user.app.main.player.change(user_id=user_id, week=rng.randrange(12), quiz=rng.random() < 0.3)
            for panel in user.app.main.query(Picture):
                canvas = Canvas(rng.choice([1, 2, 5, 9, 20, 45, 130]), rng.choice([1, 2, 3, 4, 6, 15, 30]))
                panel.redraw()
                panel.paint(canvas, user.scene)
                rows = (canvas.segments(y, user.app.main.palette.style) for y in range(canvas.height))
                assert {sum(each.cell_length for each in row) for row in rows} == {canvas.width}, panel


@pytest.mark.parametrize("source", ["awkward", "scenario"])
@piloted
async def test_real_sources(source, request):
    await use_at_random(request.getfixturevalue(source), seed=1)


@piloted
async def test_fixed_frames_without_colour(fixed, tmp_path, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    await use_at_random(tmp_path, seed=2)
