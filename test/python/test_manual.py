import json
import os
import random
import re
import subprocess
import sys

import pytest


def sample(root, page):
    return re.search(r"```python\n(.*?)```", (root / "docs/guides" / page).read_text(), re.S)[1]


def test_the_guide_to_the_client_prints_what_it_says(root, serve, capsys):
    exec(sample(root, "clients.md").replace("http://127.0.0.1:8080", serve()))
    assert capsys.readouterr().out == "1\n"


@pytest.mark.parametrize(("size", "world_size"), [(1001, 8), (3, 4)])
def test_the_recipe_for_a_padded_sampler_counts_each_row_once(root, tmp_path, monkeypatch, size, world_size):
    (tmp_path / "metricfold").symlink_to(root / "dist/cli/main.js")
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    chance = random.Random(1)
    rows = [(k % 2, (k % 2 + 2 * chance.random()) / 3) for k in range(size)]
    # DistributedSampler repeats the first of its shuffled rows, and deals them all out in turn.
    order = chance.sample(range(size), size)
    padded = order + order[: -size % world_size]
    recipe = {}
    exec(sample(root, "shards.md"), recipe)
    for rank in range(world_size):
        recipe["save_shard"]((rows[k] for k in padded[rank::world_size]), rank, world_size, size)
    command = f"metricfold merge rank-*.json --expect {world_size} --json"
    report = json.loads(subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE).stdout)
    pairs = [(p > n) + (p == n) / 2 for a, p in rows if a for b, n in rows if not b]
    assert (report["count"], report["auc"]["value"]) == (size, pytest.approx(sum(pairs) / len(pairs), abs=1e-12))


def test_pip_takes_the_package_from_a_git_url(root, tmp_path):
    git = "git -c user.name=test -c user.email=test@example.com"
    make = f"mkdir src && cp -r '{root}/src/python' src && git init -q && git add . && {git} commit -qm Copy"
    subprocess.run(make, shell=True, check=True, cwd=tmp_path)
    url = f"git+{tmp_path.as_uri()}#subdirectory=src/python"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", tmp_path / "site", url], check=True)
    assert sorted(path.name.split("-")[0] for path in (tmp_path / "site").iterdir()) == ["metricfold"] * 2
    assert (tmp_path / "site/metricfold/py.typed").exists()
