import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The public data sets, for tests marked `data`."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("STRUCTLEARN_DATA", default))
    assert folder.is_dir(), f"{folder} is missing; see docs/development.md"
    return folder
