"""The thread that answers requests. A newer request replaces the one in hand."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from mobsim.tui.drawing.viewport import projection
from mobsim.tui.scene import Replay, Request

if TYPE_CHECKING:
    from mobsim.tui.loading.replays import ReplayBuilder

_REPORT_EVERY_S = 0.3
_LOOK_FOR_NEWS_S = 1.0
_COURTESY_S = 0.1

Report = Callable[[Request, Replay | BaseException | str], object]  # text says what is being done


class _SupersededError(BaseException):
    """A newer request is waiting."""


class Loader:
    """A daemon thread, where Textual's own workers would hold up quitting until the engine returns."""

    def __init__(self, report: Report) -> None:
        self.wanted = ""  # the person on screen, who is computed first
        self._report = report
        self._requests: SimpleQueue[Request | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="loader", daemon=True)
        self._builder: ReplayBuilder | None = None
        self._last_shown: Request | None = None
        self._quiet_until = 0.0

    def submit(self, request: Request) -> None:
        self._requests.put(request)
        if self._thread.ident is None:
            self._thread.start()

    def give_way(self) -> None:
        """A key was pressed: leave the interpreter to the screen for a moment."""
        self._quiet_until = time.monotonic() + _COURTESY_S

    def stop(self) -> None:
        self._requests.put(None)
        if self._builder:
            self._builder.close()

    def _serve(self) -> None:
        from mobsim.tui.loading.compiling import while_compiling
        from mobsim.tui.loading.replays import ReplayBuilder

        builder = self._builder = ReplayBuilder(self._pass_on)
        request = self._requests.get()
        while request is not None:
            try:
                with suppress(_SupersededError), while_compiling(partial(self._tell_if_waiting, request)):
                    self._stop_if_superseded()
                    self._answer(builder, request)
                    projection(0.0, 0.0)  # loads pyproj here, so that the first map does not keep a key waiting
                following = self._next_after(builder, request)
            except BaseException as error:  # a panic in polars is no `Exception`, and would leave the app loading
                builder.close()
                self._report(request, error)
                following = self._requests.get()
            request = following
        builder.close()

    def _next_after(self, builder: "ReplayBuilder", request: Request) -> Request | None:
        """A new request, or the same one once its store has new weeks."""
        while True:
            try:
                return self._requests.get(timeout=_LOOK_FOR_NEWS_S)
            except Empty:
                if builder.feed and builder.feed.has_news():
                    return request

    def _answer(self, builder: "ReplayBuilder", request: Request) -> None:
        reported_at, shown = -_REPORT_EVERY_S, set[str]()
        for replay in builder.replays(request, lambda: self.wanted):
            if replay:
                is_awaited = self.wanted in replay.people and self.wanted not in shown
                if is_awaited or replay.is_complete or time.monotonic() > reported_at + _REPORT_EVERY_S:
                    reported_at, shown = time.monotonic(), set(replay.people)
                    self._last_shown = request
                    self._report(request, replay)
                    if is_awaited:
                        self.give_way()
                if replay.is_complete:
                    continue
            if shown:
                time.sleep(max(0.0, self._quiet_until - time.monotonic()))
            self._stop_if_superseded()

    def _pass_on(self, request: Request, news: Replay | str) -> None:
        self._stop_if_superseded()
        self._report(request, news)

    def _tell_if_waiting(self, request: Request, doing: str) -> None:
        if self._last_shown is not request:
            self._report(request, doing)

    def _stop_if_superseded(self) -> None:
        if not self._requests.empty():
            raise _SupersededError
