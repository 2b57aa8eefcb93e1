"""Who is told what, and that nothing is lost on the way."""

import json
import re
import stat
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import pytest

from tests.engine.tracks import DAY, HOUR, WEEK, Life
from tests.store.studies import ICELAND, commuting, days, everything_in, query, weeks_in

DETECTOR = """
from mobsim.detectors import Change, Verdict

class Scripted:
    def judge(self, history):
        week = history.current
        kind = {3: "mode_shift", 5: "holiday", 6: "holiday"}.get(week.number)
        return Verdict(kind and Change(week.label, week.label, kind, "As scripted."))
"""


class Webhook:
    """A server that can go down, and come back at the same port."""

    def __init__(self):
        self.received, self.status, self.port = [], 200, 0
        self.start()

    def start(self):
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                hook.received.append({**body, "path": self.path, "status": hook.status})
                self.send_response(hook.status)
                self.send_header("Location", "/login")
                self.end_headers()

            def do_GET(self):
                self.send_response(200)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", self.port), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def url(self, path="s3cret"):
        return f"json://127.0.0.1:{self.port}/{path}"


@pytest.fixture
def webhook(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    hook = Webhook()
    yield hook
    hook.stop()


@pytest.fixture
def configured(tmp_path):
    """The options for these reactions, with the scripted detector."""
    (detector := tmp_path / "scripted.py").write_text(DETECTOR)

    def options(toml):
        (config := tmp_path / "study.toml").write_text(toml)
        return "--detector", f"{detector}:Scripted", "--config", config

    return options


def driver(user_id="ann"):
    """Drives far for two weeks, little for two, then farther than ever."""
    life = Life(ICELAND)
    for number, metres in enumerate([8000] * 14 + [1000] * 14 + [20_000] * 14):
        life.until(number * DAY + 8 * HOUR).go((metres, 0)).until(number * DAY + 17 * HOUR).go((0, 0))
    return life.until(6 * WEEK).record(120, 1200, user_id=user_id).with_columns(mode=pl.lit("car"))


def test_a_webhook_gets_every_alarm_through_an_outage_and_a_restart(cli, send, store, webhook, configured, caplog):
    options = configured(f'[reactions.expert]\non = "change"\nnotify = "{webhook.url()}"')
    fixes = driver()
    webhook.status = 503
    refused = send(store, days(fixes, 0, 23), *options)
    webhook.stop()
    down = send(store, days(fixes, 23, 37), *options)
    assert len(weeks_in(store)) == 5
    assert "0 delivered, 2 waiting" in down.out
    webhook.status = 200
    webhook.start()
    assert "3 delivered, 0 waiting" in send(store, days(fixes, 37, 42), "--flush", *options).out
    assert cli("ingest", "--store", store, *options).code == 0

    failed, *delivered = webhook.received
    assert sorted(each["message"] for each in delivered) == [
        "ann, 2024-W04: mode_shift since 2024-W04. As scripted.",
        "ann, 2024-W06: holiday since 2024-W06. As scripted.",
        "ann, 2024-W07: holiday since 2024-W07. As scripted.",
    ]
    titles = [each["title"] for each in delivered]
    assert failed["title"] in titles
    assert sorted(titles) == sorted(f"mobsim change {id}" for (id,) in query(store, "SELECT id FROM outbox"))
    assert "s3cret" not in repr([refused, down, caplog.text, everything_in(store)])


def test_reactions_choose_by_kind_and_co2(send, sqlite, configured, tmp_path):
    log = tmp_path / "events.log"
    options = configured(f"""
        [reactions]
        praise = {{ on = "change", co2 = "fell", log = "{log}", message = "Well done, {{person}}: CO2 {{co2}}." }}
        nudge = {{ on = "change", co2 = "rose", log = "{log}", message = "Up in {{week}}." }}
        modes = {{ on = "change", kinds = ["mode_shift"], log = "{log}", message = "{{kind}}: {{explanation}}" }}
    """)
    send(sqlite, driver("{week}\n<b>"), "--flush", *options)
    assert [line.split(" ", 2)[2] for line in log.read_text().splitlines()] == [
        "Well done, {week} <b>: CO2 fell.",
        "mode_shift: As scripted.",
        "Up in 2024-W06.",
        "Up in 2024-W07.",
    ]
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


def test_a_rejected_week_reaches_only_its_own_person(send, sqlite, webhook, configured):
    options = configured(f"""
        [reactions.reminder]
        on = "rejected_week"
        notify_person = {{ ann = "{webhook.url("ann")}", bob = "{webhook.url("bob")}" }}
    """)
    fixes = pl.concat([days(commuting(1), 0, 2), commuting(1, "bob"), days(commuting(1, "cleo"), 0, 2)])
    assert "1 delivered, 0 waiting, 1 for people with no address" in send(sqlite, fixes, "--flush", *options).out
    [message] = webhook.received
    assert message["path"] == "/ann"
    assert message["message"].startswith("Week 2024-W02 of ann was rejected: ")
    assert not re.search(r"64\.1|21\.[89]", message["message"])


def test_a_plug_in_that_fails_on_one_message_still_gets_the_others(cli, send, sqlite, configured, tmp_path):
    (plug_in := tmp_path / "react.py").write_text(
        "def react(message):\n"
        "    if message.kind == 'mode_shift':\n"
        "        raise OSError('no answer from https://example.invalid/s3cret')\n"
        "    print('got', message.user_id, message.week, message.co2)\n"
    )
    options = configured(f'[reactions.own]\non = "change"\ncall = "{plug_in}:react"')
    outcome = send(sqlite, driver(), "--flush", *options)
    assert re.findall("got .*", outcome.out) == ["got ann 2024-W06 rose", "got ann 2024-W07 rose"]
    assert "OSError: no answer from https://***" in outcome.err
    assert "got" not in cli("ingest", "--store", sqlite, *options).out
    assert query(sqlite, "SELECT attempts FROM outbox WHERE status = 'waiting'") == [(2,)]


def test_events_wait_for_an_ingest_that_has_the_configuration(cli, send, sqlite):
    reaction, fixes = ("--set", 'reactions.note={on="rejected_week", log="-"}'), commuting(1)
    send(sqlite, days(fixes, 0, 1), *reaction)
    assert "Pass --config" in cli("ingest", "--store", sqlite, "--flush").err
    assert "Week 2024-W02 of ann was rejected" in cli("ingest", "--store", sqlite, *reaction).err


def test_a_scenario_and_a_run_send_nothing(cli, study, sqlite, webhook, tmp_path):
    reaction = ("--set", f'reactions.all={{on="rejected_week", notify="{webhook.url()}"}}')
    assert cli("run", study.chunks[0], "--out", tmp_path / "out", *reaction).code == 0
    assert cli("ingest", study.scenario, "--store", sqlite, "--flush", *reaction).code == 0
    assert query(sqlite, "SELECT 1 FROM weeks WHERE NOT accepted")
    assert cli("ingest", "--store", sqlite, *reaction).code == 0
    assert webhook.received == []


@pytest.mark.parametrize(
    ("reaction", "cause"),
    [
        ('notify = "json://127.0.0.1/s3cret"', "reactions.x.on"),
        ('on = "change"\nnotify = "json://127.0.0.1/s3cret"\nlog = "-"', "exactly one of"),
        ('on = "change"\nnotify = ["json://127.0.0.1/s3cret"]', "reactions.x.notify"),
        ('on = "change"\nnotify = "nonesuch://s3cret"', "does not know this URL"),
        ('on = "change"\nlog = "-"\nkinds = ["holliday"]', "Did you mean 'holiday'?"),
        ('on = "change"\nlog = "-"\nmessage = "{latitude}"', "has no {latitude}"),
        ('on = "change"\nlog = "-"\nmessage = "{person.__class__}"', "has no {person.__class__}"),
        ('on = "rejected_week"\nlog = "-"\nco2 = "rose"', 'need on = "change"'),
        ('on = "change"\ncall = "missing.py:react"', "could not be loaded"),
    ],
)
def test_a_faulty_reaction_is_refused_before_anything_is_stored(cli, study, sqlite, configured, reaction, cause):
    outcome = cli("ingest", study.chunks[0], "--store", sqlite, *configured(f"[reactions.x]\n{reaction}"))
    assert (outcome.code, sqlite.exists()) == (2, False)
    assert cause in outcome.err
    assert "s3cret" not in outcome.err


@pytest.mark.parametrize("status", [302, 307])
def test_a_webhook_that_redirects_has_not_got_the_message(send, sqlite, webhook, status):
    webhook.status = status
    reaction = f'reactions.note={{on="rejected_week", notify="{webhook.url()}"}}'
    outcome = send(sqlite, days(commuting(1), 0, 2), "--flush", "--set", reaction)
    assert "0 delivered, 1 waiting" in outcome.out
    assert len(webhook.received) == 1


def test_no_message_is_about_a_week_long_past_or_comes_twice(send, store):
    reaction = ("--set", 'reactions.note={on="rejected_week", log="-", message="about {week}"}')
    fixes = commuting(10)
    outcome = send(store, pl.concat([days(fixes, 0, 7), days(fixes, 63, 70)]), "--flush", *reaction)
    assert re.findall(r"about 2024-(W\d+)", outcome.err) == ["W07", "W08", "W09", "W10"]
    assert "4 not sent as their week is long past" in outcome.out
    assert "about" not in send(store, days(fixes, 7, 8), *reaction).err


def test_a_waiting_reminder_is_withdrawn_when_its_week_arrives(cli, send, store):
    reaction, fixes = ("--set", 'reactions.note={on="rejected_week", log="-"}'), commuting(1)
    send(store, days(fixes, 0, 1), *reaction)
    assert "1 waiting" in cli("ingest", "--store", store, "--flush").out
    assert "rejected:" not in send(store, fixes, *reaction).err
    assert query(store, "SELECT status FROM outbox") == [("withdrawn",)]


def test_an_alarm_that_late_fixes_move_is_not_sent_again(send, sqlite, configured, tmp_path):
    options = configured('[reactions.note]\non = "change"\nlog = "-"')
    # The alarm comes in the second accepted week.
    accepted = "week.accepted * sum(each.accepted for each in history.weeks)"
    (tmp_path / "scripted.py").write_text(re.sub(r"kind = .*", f'kind = {{2: "holiday"}}.get({accepted})', DETECTOR))
    fixes = commuting(3)
    first = send(sqlite, pl.concat([days(fixes, 0, 7), days(fixes, 14, 21)]), "--flush", *options)
    assert "ann, 2024-W04: holiday" in first.err
    second = send(sqlite, fixes, *options)
    assert "the alarm of 2024-W04 (holiday) withdrawn" in second.out
    assert query(sqlite, "SELECT week FROM changes") == [("2024-W03",)]
    assert "holiday" not in second.err
