"""Where the app's own files and the user's files are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries app.py, pages/ and assets/ inside the package; a checkout has them beside it.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP_ROOT / "assets"


def home() -> Path:
    """The folder for trained models, jobs and downloads. It may not exist yet."""
    folder = os.environ.get("CHARCNN_HOME") or platformdirs.user_data_dir("charcnn", False)
    return Path(folder).expanduser().resolve()
