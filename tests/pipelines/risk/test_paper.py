"""The manual's page, run as it is written."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.browser import opened

PAGE = (Path(__file__).parents[3] / "docs/paper.md").read_text()


@pytest.fixture(scope="module")
def paper(launch, open_data):
    for name in ("eicu-demo", "eicu-hourly"):
        (launch.folder / name).symlink_to(open_data / name)
    for command in re.findall(r"(?m)^clinray (.*)", PAGE):
        launch(*shlex.split(command)).ends()
    return launch.folder / "paper"


def test_it_gives_the_tables_that_it_names(paper):
    named = re.findall(r"`([a-z-]+)`", "".join(re.findall(r"(?m)^\|.*", PAGE)))
    assert len(named) > 10
    assert [name for name in named if not (paper / f"tables/{name}.tex").exists()] == []
    assert (paper / "model-card.md").read_text().count("For the author") > 10
    metrics = json.loads((paper / "metrics.json").read_text())
    ours, compared = metrics["models"]["tm-hgnn-plus"], metrics["compared"]
    assert ours["sensitivity"]["low"] < 0.9 < ours["sensitivity"]["high"]
    assert compared["models"]["tm-hgnn-plus"]["alone"]["auroc"]["value"] > compared["alone"]["auroc"]["value"]


@pytest.mark.parametrize("millimetres", [210, 216])
def test_the_report_prints_on_a4_and_letter_with_no_column_cut(paper, millimetres):
    with opened(paper / "report.html") as page:
        page.emulate_media(media="print")
        page.set_viewport_size({"width": (width := int((millimetres - 28) / 25.4 * 96)), "height": 1000})
        assert (
            max(page.eval_on_selector_all("th, img", "all => all.map(each => each.getBoundingClientRect().right)"))
            <= width + 1
        )
