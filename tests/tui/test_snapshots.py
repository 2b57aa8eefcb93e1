"""Every view as text, which also shows that nothing is told by colour alone."""

import pytest

from tests.tui.driver import LARGE, SMALL, launched, piloted


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "160x48"])
@piloted
async def test_views(fixed, size, snapshot):
    async with launched(size=size, week="4") as user:
        assert user.text == snapshot(name="rejected week")
        await user.press("n")
        for key in "12345678":
            await user.press(key)
            assert user.text == snapshot(name=user.scene.view)
        await user.press("1", "x")
        assert user.text == snapshot(name="quiz")
