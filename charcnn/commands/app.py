"""charcnn app"""

import argparse

from charcnn import paths
from charcnn.commands.common import Commands, command


def add_to(commands: Commands) -> None:
    command(commands, "app", app).set_defaults(takes_rest=True)


def app(args: argparse.Namespace) -> None:
    """Open the app in a browser. Other options go to `streamlit run`."""
    from streamlit.web.cli import main

    main(["run", str(paths.APP_ROOT / "app.py"), *args.rest], prog_name="streamlit")
