"""A short, seeded run of the readers on damaged files, under AddressSanitizer and UBSan."""

import subprocess

import pytest
from checkpoints_cpp import fuzzing

ROUNDS = 1000


@pytest.mark.slow
def test_damage_gives_tensors_or_a_message(tmp_path):
    seeds = fuzzing.write_seeds(tmp_path / "seeds")
    command = [fuzzing.build(tmp_path), str(ROUNDS), *seeds]
    run = subprocess.run(
        command, cwd=tmp_path, env=fuzzing.environment(tmp_path), capture_output=True, timeout=600
    )
    assert run.returncode == 0, run.stderr.decode(errors="replace")[-4000:]
    # Damage that always or never mattered would not be reaching far into the readers.
    for seed, loaded in zip(seeds, run.stdout.split(), strict=True):
        assert 0 < int(loaded) < ROUNDS, seed.name
