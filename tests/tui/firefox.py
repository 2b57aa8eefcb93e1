"""A stock Firefox, driven over WebDriver BiDi. Playwright drives only its own build."""

import asyncio
import json
import shutil
import subprocess
from contextlib import asynccontextmanager

import aiohttp

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
# The terminal is drawn on a canvas, so its text is taken from what the page receives.
_LISTEN = """() => {
    const Socket = WebSocket;
    window.shown = "";
    window.WebSocket = class extends Socket {
        constructor(...args) {
            super(...args);
            this.addEventListener("message", async ({data}) => {
                const text = await new Blob([data]).text();
                window.shown += text;
            });
        }
    };
}"""


class Page:
    def __init__(self, socket, downloads):
        self._socket, self._downloads, self.context = socket, downloads, None

    async def call(self, method, **params):
        await self._socket.send_json({"id": 1, "method": method, "params": params})
        while (answer := await self._socket.receive_json(timeout=120)).get("id") != 1:
            pass
        assert answer["type"] == "success", answer
        return answer["result"]

    async def open(self, url):
        await self.call("session.new", capabilities={})
        await self.call("script.addPreloadScript", functionDeclaration=_LISTEN)
        self.context = (await self.call("browsingContext.create", type="tab"))["context"]
        await self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")

    async def press(self, key):
        strokes = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        actions = [{"type": "key", "id": "keys", "actions": strokes}]
        await self.call("input.performActions", context=self.context, actions=actions)

    async def wait_for(self, text):
        asking = {"expression": f"shown.includes({json.dumps(text)})", "target": {"context": self.context}}
        async with asyncio.timeout(120):
            while not (await self.call("script.evaluate", awaitPromise=False, **asking))["result"]["value"]:
                await asyncio.sleep(0.2)

    async def download(self, pattern):
        async with asyncio.timeout(60):
            while not (text := "".join(path.read_text() for path in self._downloads.glob(pattern))):
                await asyncio.sleep(0.2)
        return text


@asynccontextmanager
async def firefox(folder):
    """It can look up no name, so it reaches nothing but the address that it is given."""
    (profile := folder / "profile").mkdir()
    preferences = {"network.dns.disabled": True, "network.proxy.type": 0}
    preferences |= {"browser.download.folderList": 2, "browser.download.dir": str(folder)}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [FIREFOX, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening on" in line)
            async with aiohttp.ClientSession() as client, client.ws_connect(f"{address}/session") as socket:
                yield Page(socket, folder)
        finally:
            process.terminate()
