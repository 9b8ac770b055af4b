import numpy as np
import pytest

import clinray
from clinray.auditing.checkers import DEFAULT_CHECKER, load_checker
from clinray.text.vectors import hub
from tests.bert import save_tiny_bert

REWORDED, CHARTED = "Her breathing became easier.", "Breathing is less laboured."


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Makes the folder of an untrained classifier with these labels, whose word pieces are letters."""

    def make(*labels):
        options = {"id2label": dict(enumerate(labels)), "initializer_range": 0.5}
        return save_tiny_bert(tmp_path_factory.mktemp("checker"), "BertForSequenceClassification", **options)

    return make


def test_labels_are_found_by_name_and_batches_keep_their_order(tiny):
    pairs = [("a", "b"), ("long " * 90, "claim"), ("some words", "other words")]
    forwards = load_checker(tiny("entailment", "neutral", "contradiction"))
    backwards = load_checker(tiny("CONTRADICTION", "NEUTRAL", "ENTAILMENT"))
    together = forwards.check(pairs)
    assert len(np.unique(together.round(2), axis=0)) == len(pairs)
    np.testing.assert_allclose(together, np.concatenate([forwards.check([pair]) for pair in pairs]), atol=0.03)
    np.testing.assert_allclose(together, backwards.check(pairs)[:, ::-1])


def test_a_checker_that_cannot_be_had_is_one_error_and_no_fallback(tiny, tmp_path, capsys):
    for name in (tiny("spam", "ham"), tmp_path / "absent", tmp_path, "nobody/no-such-model"):
        with pytest.raises(clinray.InputError, match=r"--checker .*checker="):
            clinray.audit(REWORDED, [CHARTED], checker=name)
    assert capsys.readouterr().err.count("Downloading the checker") == 1


def test_the_checkers_verdict_decides_what_the_rules_leave_open(flags, answering):
    assert flags(REWORDED, CHARTED, checker=answering(0.99, 0), threshold=0.05) == []
    assert flags(REWORDED, CHARTED, checker=answering(np.nan, np.nan), threshold=0) == flags(
        REWORDED, CHARTED, threshold=0
    )
    for answer, reason in (((0.002, 0.995), "contradicted"), ((0.002, 0.01), "unsupported")):
        found = flags(REWORDED, CHARTED, checker=answering(*answer), threshold=0.05)
        assert [(flag["reason"], flag["source_text"]) for flag in found] == [(reason, CHARTED)]


def test_what_is_copied_or_settled_is_not_asked(flags, answering):
    checker = answering(0.99, 0)
    found = flags(f"{CHARTED} Lasix 40 mg daily.", CHARTED, "Lasix 20 mg daily.", checker=checker)
    assert ([flag["reason"] for flag in found], checker.calls) == (["number"], [])


def test_the_checker_reads_claims_and_plain_evidence_in_time_order(flags, answering):
    checker = answering(0.99, 0)
    notes = ["?PNA, on Zosyn.", "No CP or SOB. PNA ruled out."]
    flags(
        "She was treated for possible pneumonia with piperacillin-tazobactam and had no chest pain.",
        *notes,
        checker=checker,
    )
    asked = {claim: evidence for call in checker.calls for evidence, claim in call}
    assert asked == {
        "She was treated for possible pneumonia with piperacillin-tazobactam.": (
            "Possible pneumonia, on piperacillin tazobactam. Pneumonia ruled out."
        ),
        "She had no chest pain.": "No chest pain or shortness of breath.",
    }


def test_the_default_checker_tells_a_rewording_from_its_opposite(flags):
    if not hub.is_here(DEFAULT_CHECKER):
        pytest.skip("the default checker has not been downloaded")
    assert flags(REWORDED, CHARTED, checker=DEFAULT_CHECKER) == []
    assert [flag["reason"] for flag in flags("Her breathing became harder.", CHARTED, checker=DEFAULT_CHECKER)] == [
        "contradicted"
    ]
