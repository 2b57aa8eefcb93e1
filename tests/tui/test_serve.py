"""`mobsim serve`, on 127.0.0.1."""

import asyncio
import shutil
import subprocess
import sys
import zipfile
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.tui.conftest import SCENARIO
from tests.tui.firefox import FIREFOX, firefox

HANDSHAKE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
HANDSHAKE["Sec-WebSocket-Key"] = "A" * 22 + "=="
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    (path := tmp_path_factory.mktemp("serve") / "it's mine.toml").write_text(SCENARIO)
    command = [sys.executable, "-m", "mobsim", "serve", path, "--port", "0", "--week", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield urlsplit(server.stdout.readline().split()[2])
        finally:
            server.terminate()


def status_of(url, path, **headers):
    connection = HTTPConnection(url.netloc, timeout=30)
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def test_only_its_own_page_with_the_key_gets_in(url):
    own, socket = f"http://{url.netloc}", f"/ws{url.path}"
    assert url.hostname == "127.0.0.1"
    assert status_of(url, url.path) == 200
    assert status_of(url, "/") == status_of(url, "/wrong") == 403
    assert status_of(url, "/ws/", Origin=own, **HANDSHAKE) == 403
    for other in ("null", "http://127.0.0.1:1", "http://other.example"):
        assert status_of(url, socket, Origin=other, **HANDSHAKE) == 403
    assert status_of(url, socket, Host="other.example", Origin="http://other.example", **HANDSHAKE) == 403


def test_mistakes_are_told_before_serving(cli, url):
    assert "missing.csv" in cli("serve", "missing.csv", "--port", "0").err
    assert cli("serve", "demo", "--wek", "3", "--port", "0").code == 2
    assert "Did you mean 'zscore'" in cli("serve", "demo", "--detector", "zscor", "--port", "0").err
    assert "Did you mean 'zscore'" in cli("serve", "demo", "--versus", "zscor", "--port", "0").err
    assert "no such person" in cli("serve", "lesson-1-fixes-to-trips", "--person", "Noah", "--port", "0").err
    assert "Give 1 to 4" in cli("serve", "lesson-1-fixes-to-trips", "--week", "5", "--port", "0").err
    assert "Choose another --host or --port" in cli("serve", "--port", url.port).err


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_chromium_shows_the_app_and_calls_no_other_host(url):
    from playwright.sync_api import sync_playwright

    def wait_for(text):
        for _ in range(900):
            if text.encode() in b"".join(frame for frame in frames if isinstance(frame, bytes)):
                return
            page.wait_for_timeout(100)
        raise AssertionError(f"{text!r} never came")

    requests, frames = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
        page.goto(url.geturl())
        wait_for("Week 2 of 10")
        assert not page.is_visible("#starting")
        page.keyboard.press("Control+c")
        page.keyboard.press("End")
        wait_for("Week 10 of 10")
        with page.expect_download(timeout=120_000) as download:
            page.keyboard.press("S")
        assert "A secret title" in download.value.path().read_text()
        with page.expect_download(timeout=120_000) as download:
            page.keyboard.press("e")
        assert "secret" in download.value.path().read_text(encoding="utf-8")
        with page.expect_download(timeout=120_000) as download:
            page.keyboard.press("E")
        assert "weeks.csv" in zipfile.ZipFile(download.value.path()).namelist()
        browser.close()
    assert {urlsplit(each).netloc for each in requests} == {url.netloc}


@pytest.mark.skipif(not FIREFOX, reason="firefox is not on PATH")
def test_firefox_shows_the_app_and_downloads(url, tmp_path):
    async def use():
        async with firefox(tmp_path) as page:
            await page.open(url.geturl())
            await page.wait_for("Week 2 of 10")
            await page.press("]")
            await page.wait_for("bob 2/2")
            await page.press("S")
            return await page.download("*-edited.toml")

    assert "A secret title" in asyncio.run(use())
