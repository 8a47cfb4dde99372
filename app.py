"""Start with `streamlit run app.py`."""

import streamlit as st

from charcnn.ui import live, shell


def main() -> None:
    shell.run(
        [
            st.Page("pages/playground.py", title="Playground", default=True),
        ]
    )


app = st.App(main, lifespan=shell.lifespan, routes=[live.ROUTE])
