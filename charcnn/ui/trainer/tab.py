"""The tab's layout and events. Jobs are on disk and the form is kept, so a reload loses nothing."""

import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import gradio as gr

from charcnn import library, registry
from charcnn.data.layout import Reading
from charcnn.data.tables import Table
from charcnn.errors import UserError, choose
from charcnn.training import background
from charcnn.ui.trainer import board, curves, look, preview
from charcnn.ui.trainer.form import AUTOMATIC, Form, Values
from charcnn.ui.trainer.look import QUIET

TAB_NAME = "() => (sessionStorage.trainer ??= String(Math.random()))"


def build() -> gr.Blocks:
    with gr.Blocks(title="Train · charcnn", analytics_enabled=False, fill_width=True) as blocks:
        with gr.Row():
            with gr.Column(scale=2, min_width=300):
                form = Form()
                problem = look.panel("problem")
                train = gr.Button("Train", variant="primary")
                notice = look.panel("notice")
            with gr.Column(scale=3, min_width=300):
                live = Live()
                gr.HTML("<h2>The data</h2>")
                data = look.panel("data")
        gr.HTML("<h2>Your models</h2>")
        shelf_notice, live.models = look.panel("shelf-notice"), look.panel("models")
        archive = gr.File(
            label="Import a downloaded model", elem_id="import", elem_classes="upload"
        )

        _connect_form(blocks, form, data, problem)
        refresh = live.connect(blocks)

        def submit(values: Values) -> str:
            problems: list[str] = []
            with look.mistakes(problems):
                background.submit(form.run(values))
            return "".join(problems)

        train.click(submit, form.controls(), notice, **QUIET).then(**refresh)
        live.jobs.click(_press, None, notice, **QUIET).then(**refresh)
        live.models.click(_press, None, shelf_notice, **QUIET).then(**refresh)
        archive.upload(_import, archive, [shelf_notice, archive], **QUIET)
    return blocks.queue(api_open=False, default_concurrency_limit=4, max_size=100)


class Live:
    """The parts that follow the jobs and the models on disk."""

    models: gr.HTML

    def __init__(self) -> None:
        self.jobs, self.progress = look.panel("jobs"), look.panel("progress")
        self.curves = gr.Plot(show_label=False, container=False, visible=False, elem_id="curves")
        self.earlier = gr.Dropdown(
            [], multiselect=True, allow_custom_value=True, label="Lay earlier runs over the curves"
        )
        self.kernels = gr.Plot(show_label=False, container=False, visible=False, elem_id="kernels")
        self.shown = gr.Textbox("{}", visible=False)  # a checksum of what each part shows now

    def connect(self, blocks: gr.Blocks) -> dict[str, Any]:
        parts = [self.jobs, self.progress, self.curves, self.earlier, self.kernels]
        parts += [self.models, self.shown]
        refresh = {"fn": self.refresh, "inputs": [self.earlier, self.shown], "outputs": parts}
        gr.on([blocks.load, gr.Timer(1).tick, self.earlier.input], **refresh, **QUIET)
        return refresh | QUIET

    def refresh(self, earlier: list[str] | None, shown: str) -> dict[Any, Any]:
        """Send only the parts that have changed."""
        listed = background.listed()
        running = [job for job, state in listed if state["state"] == "running"]
        job = next(iter(running or [job for job, _ in reversed(listed)]), None)
        report = job.read("progress") if job else {}
        stamps = [(name, _stamp(folder)) for name, folder in registry.folders().items()]
        now = {
            "jobs": _checksum(listed, stamps),
            "progress": _checksum(report.get("done"), running, earlier, job),
            "models": _checksum(stamps),
        }
        before = json.loads(shown)
        updates: dict[Any, Any] = {self.shown: json.dumps(now)}
        changed = {part for part in now if now[part] != before.get(part)}
        if "jobs" in changed:
            updates[self.jobs] = board.of_jobs(listed)
        if "progress" in changed:
            runs = ({job.name: report} if job and report else {}) | _histories(earlier or [])
            figure = curves.race(runs) if runs else None
            updates[self.curves] = gr.update(value=figure, visible=bool(runs))
            figure = curves.kernels(job)
            updates[self.kernels] = gr.update(value=figure, visible=figure is not None)
            updates[self.progress] = board.of_progress(
                report, running[0].run.data if running else None
            )
        if "models" in changed:
            names = [
                card["name"] for card in registry.read_cards()[0] if card["training"]["history"]
            ]
            updates |= {self.models: board.of_models(), self.earlier: gr.update(choices=names)}
        return updates


def _connect_form(blocks: gr.Blocks, form: Form, data: Any, problem: Any) -> None:
    tab = gr.Textbox(visible=False)  # a random name for the browser's tab
    kept: dict[str, Values] = {}  # by that name; only the teacher's tabs get this far

    def new_file(file: str | None) -> dict[Any, Any]:
        sheets = preview.sheets_of(file) if file else []
        cleared = dict.fromkeys(form.layout_controls(), "") | {form.no_header: False}
        updates = cleared | new_layout(cleared | {form.file: file})
        return updates | {
            form.columns: gr.update(visible=bool(file)),
            form.named: gr.update(visible=not file),
            form.sheet: gr.update(choices=[AUTOMATIC, *sheets], value="", visible=len(sheets) > 1),
        }

    def new_layout(values: Values) -> dict[Any, Any]:
        names = []
        with suppress(UserError):  # the preview reports it
            if file := values[form.file]:
                names = Table(file, Reading(**form.layout(values))).columns
        return {
            form.text: gr.update(choices=names, value=[]),
            form.label: gr.update(choices=[AUTOMATIC, *names], value=""),
        }

    def restore(tab_id: str) -> dict[Any, Any]:
        """The form as this tab left it, with the menus that go with its file and architecture."""
        if not (values := kept.get(tab_id)):
            return {tab: tab_id}
        updates = form.for_arch(values[form.arch]) | new_file(values[form.file])
        updates |= new_layout(values)
        for control, value in values.items():
            menu = updates.get(control)
            updates[control] = menu | {"value": value} if isinstance(menu, dict) else value
        return updates

    def show_data(values: Values) -> Iterator[str]:
        yield "<progress></progress>" + look.paragraph("Reading the rows.")  # not the last set's
        shown: list[str] = []
        with look.mistakes(shown):
            shown.append(preview.of_data(form.source(values)))
        yield shown[0]

    def describe(values: Values) -> tuple[str, str]:
        kept[values[tab]] = values
        problems: list[str] = []
        with look.mistakes(problems):
            return form.run(values).command(), ""
        return "", problems[0]

    latest: dict[str, Any] = {"trigger_mode": "always_last", "concurrency_limit": 1} | QUIET
    columns, layout = [form.text, form.label], form.layout_controls()
    of_file = [form.columns, form.named, *layout, *columns]
    of_arch = [
        *form.groups.values(),
        form.goal,
        form.arch,
        form.recipe,
        form.encoding,
        form.vectors,
    ]
    # These follow the user's own changes only, or they would undo what `restore` sets.
    gr.on([form.file.upload, form.file.clear], new_file, form.file, of_file, **QUIET)
    gr.on([c.input for c in layout], new_layout, {form.file, *layout}, columns, **latest)
    for menu in (form.goal, form.arch):
        menu.input(form.for_arch, menu, of_arch, **QUIET)

    sources, controls = set(form.data_controls()), form.controls()
    everything = list({tab, *controls, *of_file, *of_arch})
    loaded = blocks.load(restore, tab, everything, js=TAB_NAME, **QUIET).then
    gr.on([control.change for control in sources], show_data, sources, data, **latest)
    changes = [control.change for control in controls]
    gr.on(changes, describe, {tab, *controls}, [form.command, problem], **latest)
    loaded(show_data, sources, data, **latest)
    loaded(describe, {tab, *controls}, [form.command, problem], **latest)


def _press(event: gr.EventData) -> str:
    problems: list[str] = []
    with look.mistakes(problems):
        board.press(str(event.action), str(event.subject), str(event.answer))
    return "".join(problems)


def _import(file: str) -> tuple[str, None]:
    notice: list[str] = []
    with look.mistakes(notice):
        notice.append(look.paragraph(f"Imported {library.import_archive(Path(file))}."))
    return notice[0], None


def _histories(names: list[str]) -> dict[str, dict[str, Any]]:
    histories = {}
    for name in names:
        with suppress(UserError):  # it may have been deleted since it was chosen
            card = registry.read_card(choose("model", name, registry.folders()))
            histories[name] = {"history": card["training"]["history"]}
    return histories


def _stamp(folder: Path) -> list[int]:
    with suppress(OSError):
        return [file.stat().st_mtime_ns for file in folder.iterdir()]
    return []


def _checksum(*values: object) -> int:
    return zlib.crc32(ascii(values).encode())
