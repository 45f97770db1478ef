import os
from pathlib import Path

import pytest
from hypothesis import settings

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.pop("MLFLOW_TRACKING_URI", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder with the publishers' files: mirror/, layouts/ and tables/."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("CATGRID_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip(f"the real data is not in {folder}; set CATGRID_TEST_DATA")
    return folder
