"""The tab's layout and events. Its state is on disk, so a reload loses nothing."""

import json
import zlib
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


def build() -> gr.Blocks:
    with gr.Blocks(title="Train · charcnn", analytics_enabled=False, fill_width=True) as blocks:
        with gr.Row():
            with gr.Column(scale=2, min_width=300):
                form = Form()
                problem = look.panel("problem")
                train = gr.Button("Train", variant="primary")
                notice = look.panel("notice")
                command = gr.Textbox(
                    label="The same on a command line", buttons=["copy"], elem_id="command"
                )
            with gr.Column(scale=3, min_width=300):
                live = Live()
                gr.HTML("<h2>The data</h2>")
                data = look.panel("data")
        gr.HTML("<h2>Your models</h2>")
        shelf_notice, live.models = look.panel("shelf-notice"), look.panel("models")
        archive = gr.File(
            label="Import a downloaded model", elem_id="import", elem_classes="upload"
        )

        _connect_form(blocks, form, data, command, problem)
        refresh = live.connect(blocks)

        def submit(values: Values) -> str:
            problems: list[str] = []
            with look.mistakes(problems):
                background.submit(form.run(values))
            return "".join(problems)

        train.click(submit, form.controls(), notice, **QUIET).then(**refresh)
        live.jobs.click(_press, None, notice, **QUIET).then(**refresh)
        live.models.click(_press, None, shelf_notice, **QUIET).then(**refresh)
        look.uploads_only(archive).upload(_import, archive, [shelf_notice, archive], **QUIET)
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
            updates[self.progress] = board.of_progress(report, bool(running))
        if "models" in changed:
            names = [
                card["name"] for card in registry.read_cards()[0] if card["training"]["history"]
            ]
            updates |= {self.models: board.of_models(), self.earlier: gr.update(choices=names)}
        return updates


def _connect_form(blocks: gr.Blocks, form: Form, data: Any, command: Any, problem: Any) -> None:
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

    def show_data(values: Values) -> str:
        problems: list[str] = []
        with look.mistakes(problems):
            return preview.of_data(form.source(values))
        return problems[0]

    def describe(values: Values) -> tuple[str, str]:
        problems: list[str] = []
        with look.mistakes(problems):
            return form.run(values).command(), ""
        return "", problems[0]

    latest: dict[str, Any] = {"trigger_mode": "always_last", "concurrency_limit": 1} | QUIET
    columns, layout = [form.text, form.label], form.layout_controls()
    form.file.change(new_file, form.file, [form.columns, form.named, *layout, *columns], **QUIET)
    gr.on([c.change for c in layout], new_layout, {form.file, *layout}, columns, **latest)
    depending = [*form.groups.values(), form.recipe, form.encoding, form.vectors]
    form.arch.change(form.for_arch, form.arch, depending, **QUIET)
    sources, controls = set(form.data_controls()), form.controls()
    changes = [blocks.load, *(control.change for control in sources)]
    gr.on(changes, show_data, sources, data, **latest)
    changes = [blocks.load, *(control.change for control in controls)]
    gr.on(changes, describe, controls, [command, problem], **latest)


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
