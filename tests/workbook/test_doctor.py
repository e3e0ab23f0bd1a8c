from torchbook import cli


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
