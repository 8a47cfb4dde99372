"""A visitor without a browser: it speaks to the app's two sockets as the Playground does."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

_OPTIONS: dict = dict.fromkeys(["proxy", "max_size", "max_queue", "open_timeout"])  # all off


@dataclass
class Tab:
    page: ClientConnection
    keys: ClientConnection
    box: dict = field(default_factory=dict)  # what the server tells the text box
    panels: dict[str, str] = field(default_factory=dict)  # each expander's id, by its label
    texts: list[str] = field(default_factory=list)  # all that was typed, by the edit's number

    async def run(self, opening: str | None = None) -> list[ForwardMsg]:
        """Run the page, with one panel open if it is named, and return what the server sends."""
        ask = BackMsg()
        ask.rerun_script.SetInParent()
        if opening:
            ask.rerun_script.widget_states.widgets.add(id=self.panels[opening], bool_value=True)
        await self.page.send(ask.SerializeToString())
        messages: list[ForwardMsg] = []
        while not messages or not messages[-1].HasField("script_finished"):
            messages.append(ForwardMsg.FromString(await self.page.recv(decode=False)))
            delta = messages[-1].delta
            if delta.new_element.bidi_component.component_name == "textbox":
                self.box = json.loads(delta.new_element.bidi_component.json)
            if (panel := delta.add_block.expandable).label:
                self.panels[panel.label] = panel.id
        return messages

    async def type(self, text: str) -> None:
        own = {"ticket": self.box["ticket"], "revision": self.box["revision"]}
        self.texts.append(text)
        await self.keys.send(json.dumps(own | {"edit": len(self.texts) - 1, "text": text}))

    async def answers(self) -> list[tuple[str, str]]:
        """Each answer up to the one for the newest text, as the text typed and the HTML."""
        answers: list[tuple[str, str]] = []
        while True:
            answer = json.loads(await self.keys.recv())
            answers.append((self.texts[answer["edit"]], answer["html"]))
            if answer["edit"] == len(self.texts) - 1:
                return answers


@asynccontextmanager
async def open_tab(url: str) -> AsyncIterator[Tab]:
    address = url.replace("http", "ws", 1)
    async with (
        connect(f"{address}/_stcore/stream", **_OPTIONS) as page,
        connect(f"{address}/live", **_OPTIONS) as keys,
    ):
        tab = Tab(page, keys)
        await tab.run()
        yield tab
