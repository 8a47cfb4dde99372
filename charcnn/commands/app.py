"""charcnn app"""

import argparse
import os

from charcnn import paths
from charcnn.commands.common import Commands, command

CLASSROOM = (
    "--server.address=0.0.0.0",
    "--server.maxMessageSize=32",  # megabytes; the server buffers this much before we see it
    "--logger.hideWelcomeMessage=true",  # Streamlit's greeting asks the internet for our address
)


def add_to(commands: Commands) -> None:
    parser = command(commands, "app", app)
    parser.add_argument(
        "--classroom",
        action="store_true",
        help="serve the local network, and print the students' address and the teacher's link",
    )
    parser.set_defaults(takes_rest=True)


def app(args: argparse.Namespace) -> None:
    """Serve the app and print its address. Other options go to `streamlit run`."""
    from streamlit.web.cli import main

    from charcnn.ui.server import classroom

    options = args.rest
    if args.classroom:
        os.environ[classroom.FORCED] = "1"
        options = [*CLASSROOM, *options]  # of two values, Streamlit takes the later
    main(["run", str(paths.APP_ROOT / "app.py"), *options], prog_name="streamlit")
