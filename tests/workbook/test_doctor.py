import importlib.metadata

import pytest

from torchbook.workbook import cli, doctor


def test_a_sound_set_up_runs_a_cell(capsys):
    assert cli.main(["doctor"]) == 0
    assert "there and back" in capsys.readouterr().out


def test_a_missing_compiler_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert cli.main(["doctor"]) == 1
    assert "apt install g++" in capsys.readouterr().out


def test_a_cache_that_cannot_be_made_says_how_to_move_it(monkeypatch, capsys, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TORCHBOOK_CACHE", str(tmp_path / "file" / "cache"))
    assert cli.main(["doctor"]) == 1
    assert "Set TORCHBOOK_CACHE" in capsys.readouterr().out


@pytest.fixture
def versions(monkeypatch):
    """Stands in for what is installed. None is a missing package."""
    pretended, real = {}, importlib.metadata.version

    def version(name):
        if (found := pretended.get(name, real(name))) is None:
            raise importlib.metadata.PackageNotFoundError(name)
        return found

    monkeypatch.setattr(importlib.metadata, "version", version)
    monkeypatch.setattr(doctor, "_cell", lambda: "ran")
    return pretended


@pytest.mark.parametrize(
    "torch, status, warns",
    [
        ("2.13.0a0+git1234abc", 0, False),
        ("2.13.0.dev20260101+cpu", 0, False),
        (f"{doctor.NEWEST_TESTED_TORCH}.9+cu130", 0, False),
        ("2.100.0a0+git1234abc", 0, True),
        ("3.0.0", 0, True),
        ("2.9.1", 1, False),
    ],
)
def test_torch_is_judged_by_its_release(versions, capsys, torch, status, warns):
    versions["torch"] = torch
    assert cli.main(["doctor"]) == status
    assert ("newer than any" in capsys.readouterr().out) == warns


def test_every_unmet_requirement_is_named_and_the_other_checks_go_on(versions, capsys):
    versions |= {"numpy": "1.26.4", "gymnasium": None, "pytest": None}
    assert cli.main(["doctor"]) == 1
    first, *rest = capsys.readouterr().out.splitlines()
    assert "numpy is 1.26.4" in first and "gymnasium is missing" in first and "pytest" not in first
    assert '"numpy>=2"' in first and rest[-1] == "ok       C++: ran"
