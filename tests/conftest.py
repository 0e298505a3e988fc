from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """Real recordings and meshes, which are not distributed with the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the real recordings are not at {folder}")
    return folder
