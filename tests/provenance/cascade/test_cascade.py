import json
import pickle
import textwrap
from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

import clinray
from clinray.api.tables import read_notes
from clinray.api.tracing import audit
from clinray.provenance.cascade.features import FEATURES
from clinray.provenance.cascade.learning import examples, refit
from clinray.provenance.cascade.scorers import log_odds, shipped
from clinray.provenance.chart import by_admission
from clinray.provenance.evaluation.gold import distinct_links, of_annotated
from clinray.provenance.evaluation.scores import link_scores
from clinray.provenance.methods import link, prepare
from clinray.provenance.settings import CascadeSettings
from clinray.records.files.tables import Reader
from clinray.records.schema import MATCHES, NOTES, SUMMARY, conform

CHARTS, FILES = Path(__file__).parents[3] / "benchmarks/charts", ("notes", "drafts", "matches")
CT = "CT of the abdomen showed a small abscess next to the sigmoid colon."
DRAIN = "Interventional radiology placed a drain, which put out purulent fluid for three days."
DIET = "Her diet was advanced slowly and she tolerated solid food by the weekend."
OTHER = "Slept through the night. Family visited in the afternoon. Skin is warm and dry."


def traced(summary, notes, **options):
    rows = clinray.trace(summary, notes, **options).to_pylist()
    return [(row["kind"], row["summary_text"], row["source_note_id"], row["source_text"]) for row in rows]


def test_rewrapping_and_case_do_not_break_a_copy_and_a_passage_is_one_link():
    summary = textwrap.fill(f"{CT} {DRAIN}".upper(), 33)
    assert traced(summary, [OTHER, f"{OTHER} {CT} {DRAIN} {DIET}"]) == [("copied", summary, "1", f"{CT} {DRAIN}")]


@pytest.mark.parametrize("mask", ["[**Last Name (un) 12**]", "___"])
def test_masks_do_not_break_a_copy(mask):
    named, masked = (
        f"She was seen by {who} of surgery, who advised against an operation." for who in ("Ann Lee", mask)
    )
    assert traced(masked, [named]) == [("copied", masked, "0", named)]
    assert traced(named, [masked]) == [("copied", named, "0", masked)]


def test_kinds():
    edited = CT.replace("small", "loculated")
    reworded = "Purulent output continued for 3 days once the radiologists had inserted their drain."
    assert traced(f"{edited} He enjoys sailing and collects stamps. {reworded}", [f"{CT} {DIET}", DRAIN, OTHER]) == [
        ("edited", edited, "0", CT),
        ("paraphrased", reworded, "1", DRAIN),
    ]


def test_a_sentence_spliced_from_two_notes_links_its_fragments():
    found = traced(
        "Imaging showed a small abscess next to the sigmoid colon, which put out purulent fluid.", [CT, DRAIN]
    )
    assert [(kind, source) for kind, _, source, _ in found] == [("copied", "0"), ("copied", "1")]


def test_a_sentence_that_fuses_three_notes_has_a_link_for_each_clause():
    notes = [
        f"{OTHER} CT abd: sm abscess by sigmoid colon; lung bases clear.",
        "IR: pigtail drain placed, 40 mL pus. Tolerated well.",
        f"Wound cx growing Klebsiella, sens to cipro. {DIET}",
    ]
    clauses = "Imaging found a sigmoid abscess", "a pigtail drain was inserted for pus", "cultures grew Klebsiella."
    found = traced(f"{clauses[0]}; {clauses[1]}; {clauses[2]}", notes, quoting=1)
    assert [(said, note) for _, said, note, _ in found] == list(zip(clauses, "012", strict=True))
    assert found[0][3] == "CT abd: sm abscess by sigmoid colon"


def test_links_are_cut_at_commas_where_one_clause_has_several_sources():
    notes = ["Vancomycin started.", "Colonoscopy done today.", "Transfused 2 units."]
    found = traced("He received vancomycin, underwent colonoscopy and was transfused.", notes, threshold=0.2)
    assert [said for _, said, _, _ in found] == [
        "He received vancomycin",
        "underwent colonoscopy",
        "and was transfused.",
    ]


@pytest.mark.parametrize(
    ("said", "opposite"),
    [
        ("Chest pain at rest or on exertion.", "No chest pain at rest or on exertion."),
        ("There is no pleural effusion on the left side.", "There is a pleural effusion on the left side."),
        ("Continue warfarin 5 mg daily.", "Discontinue warfarin 5 mg daily."),
        ("She has advanced breast cancer.", "Her mother has advanced breast cancer."),
        ("She reported hemoptysis.", "Denies hemoptysis."),
        ("Creatinine increased overnight.", "Creatinine decreased overnight."),
        (CT.replace("small", "large"), CT),
        ("Left hip fracture was repaired.", "Right hip fracture was repaired."),
        ("The isolate was sensitive to meropenem.", "Isolate resistant to meropenem."),
    ],
)
def test_no_link_goes_to_a_source_that_says_the_opposite(said, opposite):
    assert traced(said, [OTHER, opposite]) == []
    assert [note for _, _, note, _ in traced(said, [opposite, said])] == ["1"]


def test_a_changed_sign_is_an_edit():
    said = "She needed norepinephrine {} 0.1 mcg through the first night."
    assert [kind for kind, *_ in traced(said.format(">"), [said.format("<=")])] == ["edited"]


def test_each_sentence_goes_to_the_earliest_note_that_has_it():
    notes = [
        {"note_id": "late", "time": "2100-01-03 08:00", "text": f"{CT} {DRAIN}"},
        {"note_id": "undated", "text": f"{CT} {DRAIN}"},
        {"note_id": "early", "time": "2100-01-01 08:00", "text": f"{OTHER} {CT}"},
    ]
    assert traced(f"{CT} {DRAIN}", notes) == [("copied", CT, "early", CT), ("copied", DRAIN, "late", DRAIN)]


@pytest.mark.parametrize("method", ["cascade", "dsprov"])
def test_later_notes_and_other_summaries_are_not_sources(method):
    notes = [{"time": datetime(2100, 1, 3), "text": CT}, {"category": "DISCHARGE SUMMARY", "text": CT}]
    assert traced({"text": CT, "time": datetime(2100, 1, 2)}, notes, method=method) == []
    assert {link[2] for link in traced({"text": CT, "time": datetime(2100, 1, 3)}, notes, method=method)} == {"0"}


def test_headings_and_boilerplate_make_no_links():
    frame = "Admission Date: 2100-01-01\n\nHISTORY OF PRESENT ILLNESS:\n{}\n\nNotes From The Ward Team:\n\n"
    frame += "Electronically signed by the attending physician of record."
    assert traced(frame.format(CT), [frame.format(OTHER)]) == []


def test_the_encoder_is_asked_only_about_unclear_sentences_and_once():
    asked = []

    class Alike:
        """Takes all the words about eating for one."""

        def encode(self, sentences):
            asked.extend(sentence.text for sentence in sentences)
            eating = {"diet", "advanced", "slowly", "tolerated", "solid", "food", "weekend", "ate", "meals", "heartily"}
            seeds = [[0 if word in eating else sum(map(ord, word)) for word in each.words] for each in sentences]
            return [np.array([np.random.default_rng(seed).normal(size=99) for seed in each]) for each in seeds]

    notes = {"note_id": ["a", "s"], "admission_id": ["1", "1"], "category": ["Note", "Discharge summary"]}
    loose = "She slowly ate meals heartily."
    notes = conform(pa.table(notes | {"text": [f"{CT} {OTHER} {DIET}", f"{CT} {loose} {loose}"]}), NOTES)
    assert link(prepare(notes, "cascade"), CascadeSettings())["kind"].to_pylist() == ["copied"]
    prepared = pickle.loads(pickle.dumps(prepare(notes, "cascade", Alike())))
    assert link(prepared, CascadeSettings())["kind"].to_pylist() == ["copied", "paraphrased", "paraphrased"]
    assert CT not in asked
    assert len(asked) == len(set(asked))


PIECES = [*"\n.:, ", "\n\n", "no ", "left ", "5 mg ", "Lasix ", "Plan:", "[**x**]", "é😀 ", "fever ", "the ", CT]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=30)


@settings(deadline=None, max_examples=150)
@given(TEXTS, st.lists(TEXTS, max_size=3))
def test_any_text_gives_spans_inside_its_notes(summary, notes):
    for row in clinray.trace(summary, notes).to_pylist():
        assert 0 <= row["summary_start"] < row["summary_end"] <= len(summary)
        assert 0 <= row["source_start"] < row["source_end"] <= len(notes[int(row["source_note_id"])])
        assert 0 < row["score"] <= 1
    for row in audit(summary, notes, checker="none").to_pylist():
        assert row["summary_start"] <= row["summary_words_start"] < row["summary_words_end"] <= row["summary_end"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"summary": 7, "notes": [CT]}, "summary should be"),
        ({"summary": CT, "notes": [{"text": CT, "admission_id": name} for name in "ab"]}, "several admissions"),
        ({"summary": CT, "notes": [{"text": CT, "note_id": "a"}] * 2}, "same id"),
        ({"summary": CT, "notes": [CT], "method": "magic"}, "no method"),
        ({"summary": CT, "notes": [CT], "treshold": 1}, "did you mean threshold"),
        ({"summary": CT, "notes": [CT], "weights": {"luck": 1}}, "weights has luck"),
    ],
)
def test_refusals(arguments, cause):
    with pytest.raises(clinray.InputError, match=cause):
        clinray.trace(**arguments)


def test_link_f1_on_quotesum(open_data):
    notes, gold = (
        pa.Table.from_pylist([json.loads(line) for line in (open_data / "quotesum" / name).read_bytes().splitlines()])
        for name in ("notes.jsonl", "matches.jsonl")
    )
    links = [link(prepare(own, "cascade"), CascadeSettings()) for own in by_admission(conform(notes, NOTES)).values()]
    assert link_scores(pa.concat_tables(links), gold)["link_f1"] >= 0.72


def charts_and_links(folder):
    rows = {name: list(map(json.loads, (folder / f"{name}.jsonl").read_bytes().splitlines())) for name in FILES}
    notes = read_notes(rows["notes"] + [row | {"category": SUMMARY} for row in rows["drafts"]], Reader())
    prepared = [prepare(own, "cascade") for own in by_admission(conform(notes, NOTES)).values()]
    return prepared, pa.Table.from_pylist(rows["matches"], MATCHES)


def f1(prepared, gold, **settings):
    links = pa.concat_tables(link(each, CascadeSettings(**settings)) for each in prepared)
    return link_scores(of_annotated(links, gold), gold)["link_f1"]


def test_link_f1_on_drafts(open_data):
    assert f1(*charts_and_links(open_data / "drafts")) >= 0.72


def test_the_scorer_learns_a_hospitals_own_habit():
    """Here, that of marking only the sources that are short."""
    prepared, gold = charts_and_links(CHARTS / "development")
    gold = gold.filter(pc.field("source_end") - pc.field("source_start") < 50)
    weights = refit([evidence for each in prepared[::2] for evidence in each.evidence], gold)
    features, right = examples([evidence for each in prepared[1::2] for evidence in each.evidence], gold)
    before, after = (
        average_precision_score(right, log_odds(own, FEATURES, features)) for own in (shipped().source, weights)
    )
    assert after > before + 0.1
    assert link(prepared[1], CascadeSettings(weights=weights)) != link(prepared[1], CascadeSettings())


def test_a_review_counts_only_for_what_was_judged():
    prepared, _ = charts_and_links(CHARTS / "development")
    links = link(prepared[0], CascadeSettings())
    judged = links.filter(pc.field("kind") == "paraphrased").select(MATCHES.names).take([0, 5, 9])
    review = judged.append_column("accepted", pa.array([True, True, False]))
    assert of_annotated(links, review).select(MATCHES.names) == judged
    assert link_scores(of_annotated(links, review), distinct_links(review))["link_precision"] == pytest.approx(2 / 3)
    assert sorted(examples(prepared[0].evidence, review)[1]) == [0, 1, 1]
