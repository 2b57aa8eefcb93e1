"""The lines above and below the view: title, tabs, keys, and the banner for notes and errors."""

from functools import partial

from mobsim.support.phrases import counted
from mobsim.tui.drawing.canvas import Canvas, Span, fit, width_of, wrap
from mobsim.tui.panels.base import Bar, frame
from mobsim.tui.scene import Banner, Scene


class TitleBar(Bar):
    def paint(self, canvas: Canvas, scene: Scene) -> None:
        replay, run = scene.replay, self.host.runner
        state = f"▶ {scene.weeks_per_s:g} wk/s" if scene.playing else "‖ paused"
        right = [Span(f"{state} ", "good bold" if scene.playing else "dim", run("play"))]
        if scene.user_id in scene.names:
            count = len(replay.user_ids)
            among = f" {replay.user_ids.index(scene.user_id) + 1}/{count}" if count > 1 else ""
            name = fit(scene.names[scene.user_id], canvas.width // 5)
            right[:0] = [Span(name, "bold", run("person")), Span(f"{among} · ", "dim")]
        if scene.busy:
            right.insert(0, Span(f"◌ {scene.busy} · ", "warn"))
        title = [Span(" mobsim ", "accent bold reverse"), Span(" ")]
        title.append(Span("Quiz: what changed, and when?" if scene.quiz else replay.title, "bold", run("open")))
        if replay.request.injections and not scene.quiz:
            title.append(Span(f" + {counted(len(replay.request.injections), 'injection')}", "warn", run("save")))
        canvas.part(width=canvas.width - width_of(right) - 2).line(0, 0, *title)
        canvas.line(canvas.width - width_of(right), 0, *right)
        canvas.tint(8, 0, canvas.width, 1, "on-faint")


class Tabs(Bar):
    def paint(self, canvas: Canvas, scene: Scene) -> None:
        keys = {name: self.host.key_for(f"view_{name}") for name in self.host.views}
        needed = sum(len(name) + len(key) + 1 for name, key in keys.items())
        gap = " " * max(1, min(4, (canvas.width - needed) // len(keys)))
        x = 1
        for name, key in keys.items():
            choose, is_open = partial(self.player.change, view=name), name == self.host.view.name
            key_ink, ink = ("accent bold underline",) * 2 if is_open else ("accent", "dim")
            x = canvas.line(x, 0, Span(f"{key} ", key_ink, choose), Span(name.title(), ink, choose), Span(gap))


class KeyBar(Bar):
    def paint(self, canvas: Canvas, scene: Scene) -> None:
        hints = [
            [Span(f" {key}", "accent bold", action), Span(f" {label} ", "dim", action)]
            for key, label, action in self.host.key_hints()
        ]
        last = [span for hint in hints[-2:] for span in hint]  # help and quit are always there
        x = 0
        for hint in hints[:-2]:
            if x + width_of(hint) + width_of(last) > canvas.width:
                break
            x = canvas.line(x, 0, *hint)
        canvas.line(canvas.width - width_of(last), 0, *last)
        canvas.tint(0, 0, canvas.width, 1, "on-faint")


class BannerBar(Bar):
    """A note or an error. Help shows all of one that is too long."""

    @staticmethod
    def height_for(banner: Banner, width: int) -> int:
        return len(wrap(banner.text, width - 4)) + 2

    def paint(self, canvas: Canvas, scene: Scene) -> None:
        if not (banner := scene.banner):
            return
        ink, key = "bad" if banner.is_error else "teal", self.host.key_for
        inside = canvas.part(2, 1, canvas.width - 4, canvas.height - 2)
        lines = wrap(banner.text, inside.width)
        is_cut = len(lines) > inside.height
        # The cause of an error is at the end of its traceback.
        inside.paragraph(0, "\n".join(lines[-inside.height :]) if banner.is_error else banner.text)
        frame(canvas, f"{'✗' if banner.is_error else '✎'} {banner.title}", ink, heavy=False)
        hints = [Span(f" {key('help')} shows all ·", ink, self.host.runner("help"))] if is_cut else []
        if not banner.is_error and scene.week + 1 < scene.week_count:
            verb = "pauses" if scene.playing else "goes on"
            hints.append(Span(f" {key('play')} {verb} ·", ink, self.host.runner("play")))
        hints.append(Span(f" {key('back')} closes ", ink, self.host.runner("back")))
        canvas.line(canvas.width - width_of(hints) - 2, canvas.height - 1, *hints)
