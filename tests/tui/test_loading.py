"""What is shown before all is loaded, and how loading gives way to keys."""

import gc
import math
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from queue import SimpleQueue

from mobsim.tui import garbage
from mobsim.tui.loading import feeds, priority
from mobsim.tui.loading.loader import Loader
from mobsim.tui.loading.replays import ReplayBuilder
from mobsim.tui.replay import Replay
from mobsim.tui.request import Request


def test_the_first_weeks_of_a_long_life_are_shown_as_they_will_stay(scenario, monkeypatch):
    monkeypatch.setattr(feeds, "_LONG_LIFE", timedelta(weeks=8))
    monkeypatch.setattr(feeds, "_FIRST_LOOK", timedelta(weeks=3.5))
    scenario.write_text(scenario.read_text() + '[[changes]]\nperson = "ann"\nkind = "relocation"\nweek = 8')
    heard = []
    builder = ReplayBuilder(lambda request, news: heard.append(news))
    whole = next(builder.replays(Request((scenario,)), lambda: "")).people["ann"]

    (preview,) = (news for news in heard if isinstance(news, Replay))
    early = preview.people["ann"]
    assert not preview.is_complete
    assert [frame.week for frame in early.frames] == [frame.week for frame in whole.frames[:3]]
    assert (early.judgements[0].truth, len(whole.judgements[0].truth)) == (None, 1)  # or it would count as missed


def test_a_loading_thread_stands_still_until_a_key_is_answered(monkeypatch):
    monkeypatch.setattr(priority, "_LONGEST_WAIT_S", math.inf)
    monkeypatch.setattr(priority, "_BUSY_S", math.inf)
    has_begun, may_go_on, steps = threading.Event(), threading.Lock(), []

    def load():
        priority.give_way()
        has_begun.set()
        with may_go_on:
            (lambda: steps.append("computed"))()

    priority.screen_is_needed()
    priority.screen_is_done()
    thread = threading.Thread(target=load, daemon=True)
    with may_go_on:
        thread.start()
        has_begun.wait()
        priority.screen_is_needed()
    time.sleep(0.05)
    steps.append("answered")
    priority.screen_is_done()
    thread.join()
    assert steps == ["answered", "computed"]


def test_collecting_garbage_leaves_a_loading_threads_work_alone(monkeypatch):
    monkeypatch.setattr(gc, "freeze", lambda: None)
    usual_s = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(1) as thread:
            lengths = thread.submit(lambda: {len(tuple(n for n in range(500))) for _ in range(3000)})
            while not lengths.done():
                garbage.Collector().collect()
    finally:
        sys.setswitchinterval(usual_s)
    assert lengths.result() == {500}


def test_an_engine_that_cannot_be_imported_is_reported(scenario, monkeypatch):
    monkeypatch.setitem(sys.modules, "mobsim.tui.loading.replays", None)
    answers = SimpleQueue()
    loader = Loader(lambda request, answer: answers.put(answer))
    loader.submit(Request((scenario,)))
    assert isinstance(answers.get(timeout=30), ImportError)
    loader.stop()
