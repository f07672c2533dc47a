import shutil

import pytest

from tests.support import soakcal, write_campaign

SHORT = {
    "units": {"serials": ["0089", "=1+1", "bad"]},
    "temperatures": ["10 degC", "20 degC", "30 degC"],
    "stimuli": ["0 psi", "10 psi", "20 psi"],
    "simulation": {"time_constant": "2 min", "units": {"bad": {"hysteresis": "0.8 %"}}},
}


@pytest.fixture(scope="session")
def short_run(tmp_path_factory):
    """Two sound units, and one with more hysteresis than its tolerance. Do not change it."""
    folder = tmp_path_factory.mktemp("short")
    result = soakcal("run", write_campaign(folder, **SHORT), "--simulate", "--out", folder / "run")
    assert result.exit_code == 1, result.output
    return folder / "run"


@pytest.fixture
def run(short_run, tmp_path):
    """A copy, with its campaign.yaml beside it."""
    return shutil.copytree(short_run.parent, tmp_path / "copy") / "run"


@pytest.fixture(autouse=True)
def no_report(request, monkeypatch):
    """Drawing the report costs more than all else here, so only tests that ask for it do."""
    if "with_report" not in request.fixturenames:
        monkeypatch.setattr("soakcal.api.results.save_report", lambda *_: None)


@pytest.fixture
def with_report():
    """Name this fixture to have report.html written."""
