"""Regenerates the README's picture: `python -m tests.tui.screenshot`."""

import asyncio
from pathlib import Path

from mobsim.tui.commands.files import screenshot
from tests.tui.driver import launched

PICTURE = Path(__file__).parents[2] / "docs" / "screenshot.svg"


async def main():
    async with launched("demo", size=(140, 42)) as user:
        await user.press("n")
        user.app.main.player.change(feature="trips", note=None)
        await user.settle()
        PICTURE.write_text(screenshot(user.app.main), encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
