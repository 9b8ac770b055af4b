"""A reviewer at the page, in Chromium, and what the job makes of the verdicts."""

import json
import shutil

import pytest
from sklearn.metrics import cohen_kappa_score

import clinray
from clinray.auditing.reviews import Judged, Review, Verdict
from clinray.report.provenance import pages
from tests.browser import opened
from tests.tables import metrics, rows

RULES = ("--checker", "none")
SELECT = """([pane, words]) => {
  const texts = document.createTreeWalker(document.querySelector(pane), NodeFilter.SHOW_TEXT);
  while (!texts.nextNode().data.includes(words));
  const start = texts.currentNode.data.indexOf(words);
  getSelection().setBaseAndExtent(texts.currentNode, start, texts.currentNode, start + words.length);
}"""


def at_the_reader(page):
    page.evaluate("document.getElementById('reader').scrollIntoView()")
    return page


def saved(page, file):
    with page.expect_download() as download:
        page.click("#export")
    download.value.save_as(file)
    return [json.loads(line) for line in file.read_text().splitlines()]


def judged(page):
    return page.evaluate("verdicts.all().map((row) => [row.item, row.accepted])")


def test_verdicts_survive_a_reload_load_again_and_become_gold(audit, ward, tmp_path):
    out, file = audit(*RULES), tmp_path / "verdicts.jsonl"
    with opened(out / "report.html") as page:
        at_the_reader(page).get_by_label("Your severity").select_option("low")
        page.get_by_label("Comment").click()
        page.keyboard.type("the left wrist\n")
        page.get_by_role("button", name="Confirm error").click()
        page.get_by_role("button", name="Dismiss").click()
        page.evaluate(SELECT, ["#summary-text", "easier"])
        page.get_by_role("button", name="Mark selection").click()
        page.get_by_label("Summary done").check()
        page.get_by_label("Your name").fill("first")
        page.evaluate("verdicts.vault.queue")
        stored = page.evaluate("JSON.stringify(localStorage) + Object.values(localStorage).map(atob)")
        assert len(stored) > 500
        assert not any(word in stored for word in ("wrist", "easier", "poor"))
        page.reload()
        page.wait_for_selector(".marked")
        assert "".join(page.locator(".dismissed").all_text_contents()) == ward.wrong[1]
        assert page.locator("#progress").text_content().startswith("Judged 2 of 4 here; 2 of 16 in all, and 1 of 8")
        verdicts = {(row["item"], row["accepted"]): row for row in saved(page, file)}
    assert set(verdicts) == {("flag", True), ("flag", False), ("missed error", True), ("summary", True)}
    assert [verdicts["flag", True][key] for key in ("severity", "comment", "reviewer")] == [
        "low",
        "the left wrist",
        "first",
    ]

    with opened(out / "report.html") as page:
        assert judged(page) == []
        with page.expect_popup() as opening:
            page.evaluate("void open(location.href)")
        opening.value.wait_for_selector("#progress:has-text('0 of 16')")
        page.set_input_files("#file", file)
        page.wait_for_selector(".marked")
        opening.value.wait_for_selector("#progress:has-text('2 of 16')")
        assert sorted(map(json.dumps, saved(page, tmp_path / "again.jsonl"))) == sorted(
            map(json.dumps, verdicts.values())
        )

    gold = metrics(audit(*RULES, "--gold", file))["gold"]
    assert (gold["flags"]["wrong"], gold["summaries_without_errors"]) == (2, 0)
    (group,) = gold["review"]["groups"].values()
    assert (group["summaries"], group["errors"]) == (1, {"value": 2, "low": None, "high": None})
    assert gold["review"]["flags"]["precision"]["value"] == 0.5


def test_nothing_is_judged_by_accident(audit):
    with opened(audit(*RULES) / "report.html") as page:
        for field in ("#summary-choice", "#find", "#comment", "#reviewer"):
            at_the_reader(page).focus(field)
            page.keyboard.type("are")
        page.evaluate("document.activeElement.blur(); scrollTo(0, document.body.scrollHeight)")
        page.keyboard.press("a")
        assert judged(page) == []
        assert "out of sight" in page.locator("#message").text_content()
        page.dblclick("#accept")
        assert judged(page) == [["flag", True]]
        page.keyboard.press("Space")
        assert judged(page) == [["flag", True]]
        at_the_reader(page).keyboard.press("u")
        assert judged(page) == []
        page.click("#detail")
        page.keyboard.type("ranap in the ward")
        assert judged(page) == []
        at_the_reader(page).click("#detail")
        page.keyboard.down("r"), page.keyboard.down("r"), page.keyboard.up("r")  # held down
        assert judged(page) == [["flag", False]]
        page.keyboard.type("rrraaa")
        assert judged(page) == [["flag", False]] * 3 + [["omission", False], ["summary", True]]


def test_any_admission_opens_whole_and_findings_are_filtered_and_sorted(audit, ward, monkeypatch):
    monkeypatch.setattr(pages, "_CHARACTERS", 1)
    out = audit(*RULES)
    assert (out / "report.html").read_text().count('id="page-') == 1
    with opened(out / "report.html") as page:
        page.get_by_label("Admission id").fill("a3")
        page.keyboard.press("Enter")
        page.wait_for_selector("#summary-title:has-text('Admission a3')")
        page.reload()
        page.wait_for_selector("#summary-title:has-text('Admission a3')")
        notes = page.get_by_label("Note", exact=True)
        assert {"a3-1", "a3-2"} == set(notes.evaluate("menu => [...menu.options].map((option) => option.value)"))
        notes.select_option(({"a3-1", "a3-2"} - {notes.input_value()}).pop())
        assert "The chart pane now shows" in page.locator("#detail").text_content()
        drugs = page.locator("#medications tbody tr:has-text('furosemide') td").all_text_contents()
        assert drugs[2:] == ["Furosemide 20 mg daily.", "Lasix 40 mg daily.", "number"]

        page.get_by_label("Reason").select_option("number")
        assert page.locator("#summary-choice option").count() == 4
        assert set(page.locator("#review a:visible").all_text_contents()) == {"number"}
        assert page.locator(".differs").all_text_contents() == ["40 mg", "20 mg"]
        page.locator("#ranking").get_by_role("button", name="Rank").dblclick()
        assert page.locator("#ranking td:first-child").all_text_contents() == list("87654321")
    assert {row["drug"] for row in rows(out, "medications")} == {"furosemide"}


def test_a_folder_holds_several_reviewers(audit, write, tmp_path):
    flags = rows(audit(*RULES), "flags")
    says = {"one": [n % 2 == 0 for n in range(len(flags))], "two": [n % 3 > 0 for n in range(len(flags))]}
    for name, answers in says.items():
        own = [
            row | {"item": "flag", "accepted": said, "reviewer": name} for row, said in zip(flags, answers, strict=True)
        ]
        write(f"verdicts/{name}.jsonl", own)
    review = metrics(audit(*RULES, "--gold", tmp_path / "verdicts"))["gold"]["review"]
    assert (review["reviewers"], review["groups"], review["agreement"]["judged"]) == (2, {}, len(flags))
    assert review["agreement"]["share"]["value"] == sum(map(bool.__eq__, *says.values())) / len(flags)
    shutil.copy(tmp_path / "verdicts" / "two.jsonl", tmp_path / "verdicts" / "two (1).jsonl")
    assert metrics(audit(*RULES, "--gold", tmp_path / "verdicts"))["gold"]["review"] == review
    write("verdicts/two (1).jsonl", [own[0] | {"accepted": True}])
    with pytest.raises(clinray.InputError, match="each reviewer's last file"):
        audit(*RULES, "--gold", tmp_path / "verdicts")


def test_kappa_and_intervals():
    import pyarrow as pa

    first, second = [n < 10 for n in range(20)], [2 <= n < 12 for n in range(20)]
    verdicts = {
        Judged((f"a{n}", "d"), "flag", "d", 0, 9, "number"): {"x": Verdict(x, None), "y": Verdict(y, None)}
        for n, (x, y) in enumerate(zip(first, second, strict=True))
    }
    summaries = pa.table(
        {"admission_id": [f"a{n}" for n in range(20)], "summary_note_id": ["d"] * 20, "group": ["g"] * 20}
    )
    kappa = Review(verdicts).scores(summaries, 0)["agreement"]["kappa"]
    assert kappa["low"] < kappa["value"] == pytest.approx(cohen_kappa_score(first, second))
    assert kappa["high"] > 0.6
    assert Review(verdicts).scores(summaries[:9], 0)["flags"]["precision"] == {"value": 1, "low": None, "high": None}
