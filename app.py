"""Start with `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from charcnn.ui import shell
from charcnn.ui.server import gate, live, students, visitor
from charcnn.ui.trainer import mount


def main() -> None:
    own = []
    if visitor.current().teacher:
        own.append(st.Page("pages/label.py", title="Label a sheet"))
        own.append(st.Page("pages/train.py", title="Train"))
    shell.run(
        {
            "": [
                st.Page("pages/playground.py", title="Playground", default=True),
                st.Page("pages/teach.py", title="Teach it"),
                st.Page("pages/lessons.py", title="Lessons"),
            ],
            "Look inside": [
                st.Page("pages/encoding.py", title="Encoding"),
                st.Page("pages/kernels.py", title="Kernels"),
                st.Page("pages/layers.py", title="Layers"),
            ],
            "Judge a model": [
                st.Page("pages/evaluation.py", title="Evaluation"),
                st.Page("pages/compare.py", title="Compare"),
            ],
            "Data and training": [st.Page("pages/data.py", title="Data"), *own],
        }
    )


app = st.App(
    main,
    lifespan=shell.lifespan,
    routes=[live.ROUTE, mount.ROUTE],
    middleware=[Middleware(gate.Gate)],
    on_script_error=students.hide_error,
)
