import shutil

import numpy as np
import pytest
import torch

from clinray.report.risk.patients import write_patient_page
from clinray.risk.evidence import SPANS, risk_after_each_note
from clinray.risk.evidence import explained as with_evidence
from clinray.risk.features.context import ReadNotes
from clinray.risk.training.trainable import Dropout

PASTED = "Found in shock on arrival and given fluids all through the night"
NOTES = [("ECG", f"Paced 🫀. {PASTED}."), "Seen.", "Slept; stable. " + PASTED.replace(" on ", "\non ") + "."]


@pytest.fixture(scope="module", params=["tfidf", "tm-hgnn", "tm-hgnn-plus"])
def model(request, trained):
    return trained(request.param, epochs=10, learning_rate=0.02, skip_commonest=0)


def explained(model, corpus):
    return with_evidence(model, corpus, ReadNotes(corpus.notes, model.lexicon)).evidence


def token_weights(model, corpus):
    return next(model.explain(corpus)[1])[1].tokens


def test_the_telling_word_is_the_strongest_evidence(model, ward):
    test = ward(20, seed=2)
    evidence = explained(model, test).to_pylist()
    texts = dict(zip(*test.notes.select(["note_id", "text"]).to_pydict().values(), strict=True))
    assert all(texts[span["note_id"]][span["start"] : span["end"]] == span["text"] for span in evidence)
    told = []
    for stay in test.stays.to_pylist():
        own = [span for span in evidence if span["stay_id"] == stay["stay_id"]]
        assert 0 < len(own) <= 2 * SPANS
        assert [span["weight"] for span in own] == sorted((span["weight"] for span in own), reverse=True)
        told.append("shock" in own[0]["text"] if stay["label"] else "stable" in own[-1]["text"])
    assert np.mean(told) >= 0.8  # A network also leans a little on the filler.
    alone = explained(model, test.take([7])).to_pylist()
    assert [span["text"] for span in alone] == [span["text"] for span in evidence if span["stay_id"] == "s2-7"]


def test_a_pasted_span_points_to_where_it_was_first_written(trained, written):
    spans = explained(trained("tfidf"), written(["stable"], NOTES)).to_pylist()
    [pasted] = [span for span in spans if span["note_id"] == "1-2" and span["weight"] > 0]
    assert (pasted["text"], pasted["first_note_id"], pasted["first_hours"]) == ("Found in shock", "1-0", 0)
    assert NOTES[0][1][pasted["first_start"] : pasted["first_end"]] == "Found in shock"
    assert all(span["first_note_id"] == span["note_id"] for span in spans if span["weight"] < 0)


@pytest.mark.parametrize(
    ("notes", "first"),
    [
        (["w1. Now in shock today", "w2. In shock", "w3. In shock"], 0),
        (["Not in shock", "w2. In shock"], 1),
        (["Shock <= 0.1", "Shock > 0.1"], 1),
        (["Shock index 1.2 today", "Shock index 1.4 today"], 1),
    ],
)
def test_a_span_was_first_written_in_the_earliest_note_with_its_very_words(trained, written, notes, first):
    spans = explained(trained("tfidf"), written([("Nursing", text) for text in notes])).to_pylist()
    [last] = [span for span in spans if span["note_id"] == f"0-{len(notes) - 1}" and "shock" in span["text"].lower()]
    assert last["first_note_id"] == f"0-{first}"


def test_repeated_words_are_one_span_with_their_whole_weight(trained, written):
    model, stay = trained("tfidf"), written(["In shock. w1", "w2; in SHOCK"])
    top = explained(model, stay).to_pylist()[0]
    assert (top["text"], top["mentions"]) == ("in SHOCK", 2)
    assert top["weight"] == pytest.approx(token_weights(model, stay)[[1, 5]].sum())


@pytest.mark.parametrize("name", ["tfidf", "tm-hgnn-plus"])
def test_a_linear_models_weights_add_up_to_its_log_odds(name, trained, written):
    model = trained(name, graph=False)
    stays = written(["no shock pulse 110 w1 w2", "septic w1 stable"], ["pulse 60 shock shock"], ["w3"])
    totals = np.add.reduceat(token_weights(model, stays), stays.token_offsets[:-1])
    assert np.ptp(model.outputs(stays)[:, 0] - totals) < 1e-4  # What is left is the bias.


@pytest.mark.parametrize("name", ["tm-hgnn", "tm-hgnn-no-initialisation"])
def test_the_graphs_weights_are_gradient_times_input(name, trained, written):
    network, stay = (model := trained(name, skip_commonest=0)).scorer, written(["w1 shock w1", ("ECG", "stable w2")])
    found, table, network.fused = token_weights(model, stay), network.table.requires_grad_(), False
    [gradient] = torch.autograd.grad(network(network.encode(stay), np.arange(1), Dropout()), table)
    expected = (gradient * table).sum(dim=1).detach().numpy()[network.features.lookup(stay)[stay.tokens]]
    np.testing.assert_allclose(found, expected / [2, 1, 2, 1, 1], atol=1e-6)


def test_the_risk_after_a_note_is_a_prediction_from_the_notes_so_far(model, written):
    counts, probabilities = risk_after_each_note(model, written(["w1"], NOTES).take([1]))
    assert counts.tolist() == [1, 2, 3]
    for count, row in zip(counts, probabilities, strict=True):
        np.testing.assert_allclose(row, model.probabilities(written(NOTES[:count]))[0, 1], atol=1e-6)


@pytest.mark.parametrize("name", ["tfidf", "tm-hgnn", "tm-hgnn-plus"])
def test_with_new_text_only_what_was_pasted_has_no_weight(name, trained, written):
    model, stay = trained(name, new_text_only=True, skip_commonest=0), written([PASTED, f"stable {PASTED}", PASTED])
    weights, length = token_weights(model, stay), len(PASTED.split())
    assert weights[2] != 0 != weights[length]
    assert not weights[length + 1 :].any()
    assert model.capped_words(stay)["words copied from an earlier note"] == 2 * length


def test_explaining_gives_the_outputs_that_predicting_does(model, ward):
    np.testing.assert_allclose(model.explain(ward(40, 2))[0], model.outputs(ward(40, 2)), atol=1e-5)


def test_the_patient_page_leads_from_evidence_to_its_origin(trained, written, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    hostile = "stable </script><img src=x onerror=alert(1)>"
    model, stays = trained("tfidf"), written([hostile], NOTES)
    facts = {"source": "tables", "notes_read": "Every note", "synthetic": False, "unknown_word_share": 0.5}
    predictions, evidence = model.predictions(stays), explained(model, stays)
    write_patient_page(tmp_path / "report.html", model, predictions, stays, evidence, [], facts)
    quiet = ["background-networking", "component-update", "sync", "quic"]
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=chromium, args=[f"--disable-{name}" for name in quiet] + ["--no-first-run"]
        )
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((tmp_path / "report.html").as_uri())
        assert page.inner_text("#stay").startswith("Stay 1:")
        assert "not for patient care" in page.inner_text("header")
        assert page.locator("#steps circle").count() == 3
        page.click("#evidence .origin")
        assert page.input_value("#notes select") == "1-0"
        assert "".join(page.locator("#notes .current").all_inner_texts()) == "Found in shock"
        page.locator("#stays button").nth(1).click()
        assert page.inner_text("#notes .text") == hostile
        assert not errors
        browser.close()
