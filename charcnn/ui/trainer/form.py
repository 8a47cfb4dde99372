"""The controls that describe a run."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import gradio as gr

from charcnn.data import catalogue
from charcnn.data.entries import CATALOGUE
from charcnn.data.layout import SEPARATORS
from charcnn.errors import UserError
from charcnn.models import presets
from charcnn.training.run import Run
from charcnn.ui.fields import CHARSETS, NAMES

FIRST_DATA = "cldr"  # it needs no network
GOALS = {presets.DEFAULT: "Best result", "cnn-a": "Watch a ConvNet learn from nothing"}
AUTOMATIC = ("automatic", "")
Values = dict[Any, Any]  # by control


class Form:
    def __init__(self) -> None:
        goals = [(goal, arch) for arch, goal in GOALS.items()]
        self.goal = gr.Radio(goals, value=presets.DEFAULT, label="What for?", elem_id="goal")
        self.named = gr.Dropdown(_data_sets(), value=FIRST_DATA, label="Data set", filterable=False)
        self.file = _upload("Or your own table: CSV, Excel, JSON Lines or Parquet", "table")
        with gr.Column(visible=False) as self.columns:
            with gr.Row():
                self.sheet = _choice(NAMES["sheet"], [AUTOMATIC])
                self.sep = _typed_choice(NAMES["sep"], SEPARATORS)
                self.charset = _typed_choice(NAMES["charset"], CHARSETS)
            with gr.Row():
                self.header_row = gr.Textbox(
                    label=NAMES["header_row"], placeholder="automatic", max_length=7, min_width=110
                )
                self.no_header = gr.Checkbox(label=NAMES["no_header"], min_width=110)
            with gr.Row():
                self.label = _choice(NAMES["label"], [AUTOMATIC])
                self.text = gr.Dropdown(
                    [],
                    value=[],
                    multiselect=True,
                    label=NAMES["text"],
                    info="Leave it empty to have them found.",
                    min_width=280,
                )
        titles = [(preset.title, arch) for arch, preset in presets.PRESETS.items()]
        with gr.Accordion("Advanced", open=False):
            with gr.Row():
                self.arch = gr.Dropdown(
                    titles, value=presets.DEFAULT, label="Architecture", filterable=False
                )
                self.name = gr.Textbox(label="Name", placeholder="a new one", max_length=80)
            with gr.Row():
                self.recipe = _choice("Recipe", _recipes(presets.DEFAULT))
                self.encoding = _choice("Encoding", _encodings(presets.DEFAULT))
            with gr.Row():
                self.epochs = gr.Textbox(
                    label="Epochs",
                    info="Passes over the rows.",
                    placeholder="the recipe's",
                    max_length=5,
                )
                self.seed = gr.Number(0, label="Seed", info="Fixes the random start.", precision=0)
            self.thesaurus = gr.Checkbox(label="Swap in English synonyms from a thesaurus")
            self.groups, self.options = {}, {}
            for arch in presets.PRESETS:
                with gr.Row(visible=arch == presets.DEFAULT) as self.groups[arch]:
                    self.options[arch] = _options(arch)
            self.test = _upload("A test table (without one, rows are held out)", "test-table")
            self.vectors = _upload(NAMES["vectors"], "vectors", visible=False)
            self.command = gr.Textbox(
                label="The same on a command line", buttons=["copy"], elem_id="command"
            )

    def layout_controls(self) -> list[Any]:
        """Those that decide which columns the file has."""
        return [self.sheet, self.sep, self.charset, self.header_row, self.no_header]

    def data_controls(self) -> list[Any]:
        return [self.named, self.file, self.test, self.text, self.label, *self.layout_controls()]

    def layout(self, values: Values) -> dict[str, Any]:
        no_header = bool(values[self.no_header])
        header_row = None if no_header else _whole_number(values[self.header_row], "header row")
        menus = {"sheet": self.sheet, "sep": self.sep, "charset": self.charset}
        chosen = {name: values[menu] or None for name, menu in menus.items()}
        return chosen | {"header_row": header_row, "no_header": no_header}

    def controls(self) -> set[Any]:
        own = (control for options in self.options.values() for control in options.values())
        rest = (self.recipe, self.encoding, self.epochs, self.seed, self.thesaurus, self.vectors)
        return {*self.data_controls(), self.arch, self.name, *rest, *own}

    def source(self, values: Values) -> Run:
        """A run that only says which data to read. Gradio has checked each choice and file."""
        test = values[self.test] and str(values[self.test])
        if not values[self.file]:
            return Run(values[self.named] or FIRST_DATA, test)
        return Run(
            str(values[self.file]),
            test,
            text=values[self.text] or None,
            label=values[self.label] or None,
            **self.layout(values),
        )

    def run(self, values: Values) -> Run:
        arch = values[self.arch]
        usual = presets.full_options(arch, {})
        given = {name: values[control] for name, control in self.options[arch].items()}
        options = {k: value for k, value in given.items() if value not in (None, usual[k])}
        presets.full_options(arch, options)
        vectors = values[self.vectors] if presets.preset(arch).vectors else None
        chosen = {
            "name": (values[self.name] or "").strip() or None,
            "arch": arch,
            "recipe": values[self.recipe],
            "encoding": values[self.encoding] or None,
            "epochs": _whole_number(values[self.epochs], "epochs"),
            "seed": values[self.seed] or 0,
            "thesaurus": "auto" if values[self.thesaurus] else None,
            "vectors": vectors and str(vectors),
            "options": options,
        }
        return Run(**vars(self.source(values)) | chosen)

    def for_arch(self, arch: str) -> dict[Any, Any]:
        """Offer what this architecture has, and nothing else."""
        return {group: gr.update(visible=name == arch) for name, group in self.groups.items()} | {
            self.goal: gr.update(value=arch if arch in GOALS else None),
            self.arch: gr.update(value=arch),
            self.recipe: gr.update(choices=_recipes(arch), value="default"),
            self.encoding: gr.update(choices=_encodings(arch), value=""),
            self.vectors: gr.update(visible=presets.preset(arch).vectors),
        }


def _whole_number(typed: str | None, what: str) -> int | None:
    typed = (typed or "").strip()
    if typed and not (typed.isdecimal() and len(typed) <= 7):
        raise UserError(f"Give the {what} as a whole number, or leave the box empty.")
    return int(typed) if typed else None


def _data_sets() -> list[tuple[str, str]]:
    here = [name for name in catalogue.names() if catalogue.is_available(name)]
    online = [name for name, entry in CATALOGUE.items() if entry.hub and name not in here]
    return [(name, name) for name in here] + [(f"{name} (downloads)", name) for name in online]


def _recipes(arch: str) -> list[tuple[str, str]]:
    names = ["default", "paper"] if presets.preset(arch).paper else ["default"]
    return [(name, name) for name in names]


def _encodings(arch: str) -> list[tuple[str, str]]:
    return [AUTOMATIC, *((name, name) for name in presets.preset(arch).encodings)]


def _options(arch: str) -> dict[str, Any]:
    usual, controls = presets.full_options(arch, {}), dict[str, Any]()
    for option in fields(presets.network_class(arch).Options):
        name, value = option.name, usual[option.name]
        look: dict[str, Any] = {"value": value, "label": name.capitalize(), "min_width": 110}
        if isinstance(value, bool):
            controls[name] = gr.Checkbox(**look)
        elif "choices" in option.metadata:
            controls[name] = gr.Dropdown(option.metadata["choices"], filterable=False, **look)
        elif isinstance(value, int):
            controls[name] = gr.Number(precision=0, **look)
        else:
            controls[name] = gr.Number(step=0.05, **look)
    return controls


def _choice(label: str, choices: list[tuple[str, str]]) -> gr.Dropdown:
    return gr.Dropdown(choices, value=choices[0][1], label=label, filterable=False, min_width=110)


def _typed_choice(label: str, names: Iterable[str]) -> gr.Dropdown:
    choices = [AUTOMATIC, *((name, name) for name in names)]
    return gr.Dropdown(choices, value="", label=label, allow_custom_value=True, min_width=110)


def _upload(label: str, name: str, visible: bool = True) -> gr.File:
    return gr.File(label=label, elem_id=name, elem_classes="upload", visible=visible)
