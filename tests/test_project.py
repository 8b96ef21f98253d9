"""The docs' programs run, and the package keeps its layers."""

import ast
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LAYERS = [
    *("errors", "jit", "simd", "labels", "progress", "threads", "io", "inference", "features"),
    *("energies", "interaction", "storage", "systems", "learning", "datasets", "studies", "cli"),
]


@pytest.mark.parametrize(
    ("name", "holds"),
    [
        ("add_a_feature", "svm.coef_[0] > 0 and svm.score(images[20:], masks[20:]) > 0.9"),
        ("learn_with_a_robot", "scores['dynamic'].error_by_stroke[-1] < 10"),
        ("own_model", "svm.certified_ and svm.score(inputs[20:], words[20:]) > 0.9"),
        ("own_robot", "all(rounds.max() == 5 for rounds in svm.stroke_rounds_[:3])"),
        ("search", "search.best_score_ > 0.75"),
    ],
)
def test_examples(name, holds, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert eval(holds, runpy.run_path(str(ROOT / "examples" / f"{name}.py")))


def test_the_docs_show_every_example_as_it_is():
    text = "".join(page.read_text() for page in PAGES)
    assert [p.name for p in (ROOT / "examples").glob("*.py") if p.read_text() not in text] == []


def test_the_docs_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_imports_run_in_one_direction():
    for rank, layer in enumerate(LAYERS):
        home = ROOT / "structlearn" / layer
        for path in home.rglob("*.py") if home.is_dir() else [home.with_suffix(".py")]:
            nodes = ast.walk(ast.parse(path.read_text()))
            modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
            used = {name.split(".")[1] for name in modules if name.startswith("structlearn.")}
            assert used <= set(LAYERS[: rank + 1]), path
