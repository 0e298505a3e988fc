"""Where the shipped data and the user's cache lie."""

from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent

# A wheel holds the assets inside the package; a checkout keeps them beside it.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"


def cache_folder() -> Path:
    return platformdirs.user_cache_path("poseit-sim", appauthor=False)
