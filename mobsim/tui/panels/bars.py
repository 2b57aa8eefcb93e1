"""What is above and below the view: the title, notes, errors and the keys."""

from textual.app import RenderResult
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer

from mobsim.support.phrases import counted
from mobsim.tui.dialogs.base import plain
from mobsim.tui.drawing.canvas import Span, fit, wrap
from mobsim.tui.panels.base import SceneWidget

SMALLEST = (80, 24)
_MOST_ERROR_LINES = 6


class TextBar(SceneWidget):
    """Lines of text, hidden while there are none."""

    DEFAULT_CSS = "TextBar { height: auto; }"
    _text = Content()

    def text(self) -> Content:
        raise NotImplementedError

    def redraw(self) -> None:
        if not (text := self.text()).is_same(self._text):
            self._text = text
            self.refresh(layout=self.styles.auto_dimensions)
        self.display = bool(text)

    def render(self) -> RenderResult:
        return self._text

    def button(self, label: str, ink: str, command: str) -> Content:
        """Words that run a command when clicked."""
        return self.content_of([Span(label, ink)]).stylize(f"@click=screen.command('{command}')")

    def hint(self, command: str, does: str) -> Content:
        return self.button(f"{self.host.key_for(command)} {does}", "accent", command)


class TitleBar(TextBar):
    DEFAULT_CSS = "TitleBar { height: 1; text-wrap: nowrap; background: $panel; }"
    shows_progress = True
    auto_links = False

    def text(self) -> Content:
        scene, width = self.player.scene, self.app.size.width
        replay, state = scene.replay, f"▶ {scene.weeks_per_s:g} wk/s " if scene.playing else "‖ paused "
        state = f"▶ {scene.cursor.level} ×{scene.weeks_per_s:g} " if scene.cursor.is_playing else state
        right = [self.button(state, "good bold" if scene.playing or scene.cursor.is_playing else "dim", "play")]
        if scene.user_id in scene.names:
            count = len(replay.user_ids)
            among = f" {replay.user_ids.index(scene.user_id) + 1}/{count}" if count > 1 else ""
            right.insert(0, self.button(fit(scene.names[scene.user_id], width // 5) + among, "bold", "person"))
        if scene.busy:
            right.insert(0, self.content_of([Span(f"◌ {scene.busy}", "warn")]))
        status, injections = Content(" · ").join(right), 0 if scene.quiz else len(replay.request.injections)
        edits = self.button(f" + {counted(injections, 'injection')}" * bool(injections), "warn", "save")
        room = width - status.cell_length - edits.cell_length - 11
        title = self.button(fit("Quiz: what changed, and when?" if scene.quiz else replay.title, room), "bold", "open")
        left = Content.assemble((" mobsim ", "$primary bold reverse"), " ", title, edits)
        return left.pad_right(max(1, width - left.cell_length - status.cell_length)) + status


class SizeWarning(TextBar):
    def text(self) -> Content:
        (width, height), (columns, rows) = self.app.size, SMALLEST
        is_small = width < columns or height < rows
        return plain(f"Cut off at {width}×{height}: the app needs {columns}×{rows}." * is_small, "$warning bold")


class NoteBox(TextBar):
    """A scenario's note. One that asks a question keeps its answer back until it is asked for."""

    DEFAULT_CSS = """
    NoteBox { max-height: 40%; padding: 0 1; border: round $secondary; border-title-style: bold; }
    """
    auto_links = False

    def text(self) -> Content:
        scene = self.player.scene
        if not (note := scene.note):
            return Content()
        is_answered = note.is_revealed and not scene.quiz
        hints = [self.hint("back", "closes")]
        if scene.week + 1 < scene.week_count:
            hints.insert(0, self.hint("play", "pauses" if scene.playing else "goes on"))
        if note.answer and not scene.quiz:
            hints.insert(0, self.hint("reveal", "shows the question" if is_answered else "reveals the answer"))
        self.border_title = plain(f"✎ {note.title}{': the answer' * is_answered}")
        self.border_subtitle = Content(" · ").join(hints)
        return plain(note.answer if is_answered else note.text)


class ErrorBox(TextBar):
    """Why the last request failed. It stays until one works or it is closed, and notes show beside it."""

    DEFAULT_CSS = "ErrorBox { padding: 0 1; border: round $error; border-title-style: bold; }"
    auto_links = False

    def text(self) -> Content:
        if not (error := self.player.scene.error):
            return Content()
        lines = wrap(error, self.app.size.width - 4)
        hints = [self.hint("help", "shows all")] * (len(lines) > _MOST_ERROR_LINES) + [self.hint("back", "closes")]
        self.border_title = "✗ That did not work; showing the last result"
        self.border_subtitle = Content(" · ").join(hints)
        return plain("\n".join(lines[-_MOST_ERROR_LINES:]))  # the cause is at the end of a traceback


class KeyBar(Footer):
    """Its keys are the same whatever has the focus, so they are laid out once. None is shown in part."""

    DEFAULT_CSS = "KeyBar { padding-left: 1; } KeyBar.-compact FooterLabel { margin-right: 1; }"

    def bindings_changed(self, screen: Screen[object]) -> None:
        if not self.children:
            super().bindings_changed(screen)

    async def recompose(self) -> None:
        await super().recompose()
        self.call_after_refresh(self.on_resize)

    def on_resize(self) -> None:
        if self.children:
            *keys, palette = self.children
            end = 1
            for key in keys:
                end += key.get_content_width(self.size, self.app.size) + key.styles.margin.width
                key.visible = end <= self.app.size.width - palette.outer_size.width + 1
