"""The docs are fresh, and their examples run."""

import re

import pytest

from docs.generate import PAGES, refreshed
from docs.stubs import stubs
from tests.support import ROOT
from tests.support.releases import AUDITED, is_audited


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_generated_blocks_are_fresh(page):
    if page.stem == "conformance" and not all(is_audited(name) for name in AUDITED):
        pytest.skip("the page lists the rules for the releases that CI installs")
    text = page.read_text(encoding="utf-8")
    assert text == refreshed(text), "run: nox -s generate"


def test_stubs_are_fresh():
    assert {path: path.read_text(encoding="utf-8") for path in (ROOT / "xp_keras").rglob("*.pyi")} == stubs(), (
        "run: nox -s generate"
    )


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.stem)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    assert [link for link in re.findall(r"\]\((?!http|#)([^)#]+)", text) if not (page.parent / link).exists()] == []
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
