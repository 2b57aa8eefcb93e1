"""The thread that answers requests. A newer request replaces the one in hand."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING

from mobsim.tui.drawing.viewport import projection
from mobsim.tui.loading.priority import give_way, screen_is_needed
from mobsim.tui.replay import Replay
from mobsim.tui.request import Request

if TYPE_CHECKING:
    from mobsim.tui.loading.replays import ReplayBuilder

_REPORT_EVERY_S = 0.3
_LOOK_FOR_NEWS_S = 1.0

Report = Callable[[Request, Replay | BaseException | str], object]  # text says what is being done


class _SupersededError(BaseException):
    """A newer request is waiting."""


class Loader:
    """A daemon thread, where Textual's own workers would hold up quitting until the engine returns."""

    def __init__(self, report: Report) -> None:
        self._wanted = ""
        self._is_called = threading.Event()
        self._report = report
        self._requests: SimpleQueue[Request | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="loader", daemon=True)
        self._builder: ReplayBuilder | None = None
        self._shown = Replay()

    def submit(self, request: Request) -> None:
        self._requests.put(request)
        self._is_called.set()
        if self._thread.ident is None:
            self._thread.start()

    def want(self, user_id: str) -> None:
        """The person on screen is computed first, and again if their frames were not kept."""
        if user_id != self._wanted:
            self._wanted = user_id
            self._is_called.set()

    def stop(self) -> None:
        self._requests.put(None)
        self._is_called.set()
        self._close_builder()

    def _serve(self) -> None:
        request = self._requests.get()
        while request is not None:
            try:
                from mobsim.tui.loading.compiling import while_compiling
                from mobsim.tui.loading.replays import ReplayBuilder

                builder = self._builder = self._builder or ReplayBuilder(self._pass_on)
                with suppress(_SupersededError), while_compiling(partial(self._tell_if_waiting, request)):
                    self._between_steps()
                    self._answer(builder, request)
                    projection(0.0, 0.0)  # loads pyproj here, so that the first map does not keep a key waiting
                following = self._next_after(builder, request)
            except BaseException as error:  # a panic in polars is no `Exception`, and would leave the app loading
                self._close_builder()
                self._report(request, error)
                following = self._requests.get()
            request = following
        self._close_builder()

    def _close_builder(self) -> None:
        if self._builder:
            self._builder.close()

    def _next_after(self, builder: "ReplayBuilder", request: Request) -> Request | None:
        """A new request, or the same one once its store has new weeks."""
        while self._requests.empty():
            give_way()
            self._show(builder.replay_with(self._wanted))
            if builder.bring_neighbour(self._wanted):
                continue
            is_called = self._is_called.wait(_LOOK_FOR_NEWS_S)
            self._is_called.clear()
            if not is_called and builder.feed and builder.feed.has_news():
                return request
        return self._requests.get()

    def _answer(self, builder: "ReplayBuilder", request: Request) -> None:
        reported_at = -math.inf
        for replay in builder.replays(request, lambda: self._wanted):
            if self._is_awaited(replay) or replay.is_complete or time.monotonic() > reported_at + _REPORT_EVERY_S:
                self._show(replay)
                reported_at = time.monotonic()
            self._between_steps()

    def _is_awaited(self, replay: Replay) -> bool:
        """Whether it brings the person on screen, or the first one."""
        user_id = self._wanted or next(iter(replay.people), "")
        return replay.people.get(user_id) is not self._shown.people.get(user_id)

    def _show(self, replay: Replay) -> None:
        if replay is not self._shown:
            if self._is_awaited(replay):
                screen_is_needed()
            self._shown = replay
            self._report(replay.request, replay)

    def _pass_on(self, request: Request, news: Replay | str) -> None:
        self._between_steps()
        if isinstance(news, Replay):
            self._show(news)
            give_way()
        else:
            self._report(request, news)

    def _tell_if_waiting(self, request: Request, doing: str) -> None:
        if self._shown.request is not request:
            self._report(request, doing)

    def _between_steps(self) -> None:
        give_way()
        if not self._requests.empty():
            raise _SupersededError
