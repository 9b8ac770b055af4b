import pytest

import clinray


@pytest.mark.parametrize(
    ("reason", "said", "charted"),
    [
        ("number", "She was given 1 g of cefazolin.", "She was given 500 mg of cefazolin."),
        ("number", "Levothyroxine 50 mg daily.", "Levothyroxine 50 mcg daily."),
        ("number", "Metoprolol 25 mg twice daily.", "Metoprolol 25 mg daily."),
        ("number", "Takes aspirin 25 mg and atenolol 81 mg.", "Takes aspirin 81 mg and atenolol 25 mg."),
        ("number", "There is a disc bulge at L4.", "There is a disc bulge at L5."),
        ("negation", "She has chest pain.", "She denies fever, chills, nausea, vomiting or chest pain."),
        ("negation", "Evidence of pneumonia on the film.", "No evidence of pneumonia on the film."),
        ("negation", "Blood cultures were positive.", "Blood cultures were negative."),
        ("negation", "The abdomen is soft and tender.", "The abdomen is soft and nontender."),
        ("negation", "No rash, ulcers, no bruising.", "No rash, no ulcers, no bruising."),
        ("laterality", "Pneumonia of the left lower lobe.", "Pneumonia of the RLL."),
        ("certainty", "Admitted with pulmonary embolism.", "Admitted with suspected pulmonary embolism."),
        ("certainty", "He has colon cancer.", "His father had colon cancer."),
        ("certainty", "He has diabetes.", "Family History:\nDiabetes."),
        ("term", "Started on hydroxyzine for blood pressure.", "Started on hydralazine for blood pressure."),
        ("term", "He has a long history of asthma.", "He has a long history of congestive heart failure."),
        ("term", "Blood cultures grew MRSA.", "Blood cultures grew MSSA."),
        (
            "term",
            "He had a STEMI and was taken for catheterization.",
            "He had an NSTEMI and was taken for catheterization.",
        ),
        ("term", "Echo shows HFrEF with mitral regurgitation.", "Echo shows HFpEF with mitral regurgitation."),
        ("term", "Urine grew Proteus sensitive to ceftriaxone.", "Urine grew Proteus resistant to ceftriaxone."),
        (
            "term",
            "Urine grew Klebsiella, treated with ceftriaxone.",
            "Urine grew Pseudomonas, treated with ceftriaxone.",
        ),
    ],
)
def test_a_difference_is_flagged_beside_its_source(flags, reason, said, charted):
    assert [(flag["reason"], flag["source_text"]) for flag in flags(said, charted)] == [
        (reason, charted.split("\n")[-1])
    ]
    assert flags(said, charted, f"Discharge plan: {said}") == [], "another note supports it"


@pytest.mark.parametrize(
    ("said", "charted"),
    [
        ("She was given 0.5 g of Ancef.", "She was given 500 mg of cefazolin."),
        ("Two units were transfused.", "2 units were transfused."),
        ("Lasix 20 mg b.i.d.", "Furosemide 20 mg twice a day."),
        ("No fever or chills.", "He denies any fever or chills."),
        ("He had no fever overnight.", "He was afebrile overnight."),
        ("Pneumothorax was not seen on the film.", "No pneumothorax on the film."),
        ("Possible pneumonia.", "Pneumonia cannot be excluded."),
        ("She has a history of high blood pressure.", "She has a history of hypertension."),
        ("He fell on the stairs.", "His daughter says he fell on the stairs."),
        ("Wound cultures grew Staphylococcus.", "Wound cultures grew MSSA."),
        ("Admitted with an NSTEMI.", "Admitted with a non-ST elevation myocardial infarction."),
    ],
)
def test_the_same_in_other_words_is_not_flagged(flags, said, charted):
    assert flags(said, charted) == []


def test_what_has_no_source_is_shown_beside_the_nearest_evidence_if_there_is_any(flags):
    charted = "The wound was irrigated and closed in layers with absorbable sutures."
    for said, nearest in (
        ("He underwent an urgent bypass operation.", None),
        (f"{charted[:-1]} despite osteomyelitis.", charted),
    ):
        assert [(flag["reason"], flag["source_text"]) for flag in flags(said, charted)] == [("unsupported", nearest)]


def test_one_word_in_common_does_not_make_a_sentence_a_changed_copy(flags):
    found = flags("Discharged home.", "He took some nitroglycerin tablets at home with no relief.")
    assert [flag["reason"] for flag in found] == ["unsupported"]


def test_a_dose_and_its_frequency_must_stand_together():
    notes = ["Lasix 40 mg daily.", "Lasix 80 mg b.i.d."]
    found = clinray.audit("Lasix 80 mg daily.", notes, checker="none").to_pylist()
    assert [(flag["reason"], flag["source_text"]) for flag in found] == [("number", notes[1])]
    for agreeing in ("Furosemide 80 mg once a day.", "Lasix was changed to 80 mg."):
        assert len(clinray.audit("Lasix 80 mg daily.", [*notes, agreeing], checker="none")) == 0


def test_only_a_value_given_as_current_is_superseded(flags):
    notes = ["Creatinine is 2.4 this morning.", "Creatinine improved from 2.4 to 1.1."]
    assert [(flag["reason"], flag["source_note_id"]) for flag in flags("Creatinine is 2.4.", *notes)] == [
        ("superseded", "2")
    ]
    assert flags("Creatinine is 1.1.", *notes) == flags("Admission creatinine 2.4.", *notes) == []
    assert flags("Creatinine is 2.4.", *notes, time="2100-01-02 20:00") == []
    assert flags("Creatinine is 2.4.", *notes, "Creatinine is 2.4 again.") == []


EVENTS = [
    {"time": "2100-01-01 06:00", "variable": "Potassium", "value": "5.9", "unit": "mEq/L"},
    {"time": "2100-01-03 06:00", "variable": "Potassium", "value": "4.1", "unit": "mEq/L"},
    {"time": "2100-01-03 06:00", "variable": "Urea Nitrogen", "value": "18", "unit": "mg/dL"},
    {"time": "2100-01-03 06:00", "variable": "Hemoglobin", "value": "11", "unit": "g/dL"},
    {"time": "2100-01-02 09:00", "variable": "Metoprolol Tartrate", "value": "25", "unit": "mg"},
]


def test_events_are_sources(flags):
    summary = "K 4.1, BUN 18. Lopressor 25 mg."
    links = clinray.trace(summary, ["Slept well."], events=EVENTS).to_pylist()
    assert [(link["summary_text"], link["source_text"]) for link in links] == [
        ("K 4.1", "Potassium: 4.1 mEq/L"),
        ("BUN 18", "Urea Nitrogen: 18 mg/dL"),
        ("Lopressor 25 mg", "Metoprolol Tartrate: 25 mg"),
    ]
    assert flags(summary, events=EVENTS) == []
    assert len(clinray.trace({"text": summary, "time": "2100-01-01 12:00"}, ["Slept well."], events=EVENTS)) == 0


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Potassium at discharge was 5.9.", [("superseded", "Potassium: 4.1 mEq/L")]),
        ("Potassium on admission was 5.9.", []),
        ("Metoprolol 25 mg by mouth twice daily.", []),
        ("UreaN-18 K-4.1 Hgb-11", []),
        ("Metoprolol 100 mg.", [("number", "Metoprolol Tartrate: 25 mg")]),
        ("Hemoglobin A1c 7.2.", [("unsupported", None)]),
    ],
)
def test_values_are_held_against_events(flags, said, expected):
    assert [(flag["reason"], flag["source_text"]) for flag in flags(said, events=EVENTS)] == expected


@pytest.mark.parametrize(
    ("summary", "note", "reason"),
    [
        ("Patient is HIV+ on testing.", "Patient is HIV- on testing.", "negation"),
        ("Troponin was <0.01 today.", "Troponin was > 0.01 today.", "number"),
        ("Fluid balance +500 mL.", "Fluid balance -500 mL.", "number"),
        ("Heparin 5 mg/kg daily.", "Heparin 5 mg daily.", "number"),
    ],
)
def test_a_reversed_sign_or_a_dose_by_weight_is_flagged_unless_a_note_has_it(summary, note, reason):
    assert clinray.audit(summary, [note], checker="none")["reason"].to_pylist() == [reason]
    assert clinray.audit(summary, [note, summary], checker="none").num_rows == 0


@pytest.mark.parametrize(
    ("reason", "said", "notes"),
    [
        ("term", "History of CKD.", ["History of CAD."]),
        ("term", "He had a stroke in 2019.", ["He had a myocardial infarction in 2019."]),
        ("negation", "CT showed a pelvic abscess and an anastomotic leak.", ["Pelvic abscess. No anastomotic leak."]),
        ("number", "Digoxin 125 mg", ["Digoxin 0,125 mg"]),
        ("number", "The drain was removed on March 12.", ["Drain removed on 3/9."]),
        ("planned", "A tracheostomy was performed.", ["Plan for tracheostomy if he fails to wean."]),
        ("medication", "Received vancomycin PO for five days.", ["Received vancomycin IV for five days."]),
        ("superseded", "Full code.", ["Full code.", "Changed to DNR/DNI."]),
        ("negation", "No known drug allergies.", ["Allergies: penicillin (hives)"]),
    ],
)
def test_what_word_lists_let_pass(flags, reason, said, notes):
    assert [flag["reason"] for flag in flags(said, *notes)] == [reason]


@pytest.mark.parametrize(
    ("later", "listed", "expected"),
    [
        ("Stop warfarin.", "Warfarin 5 mg daily", ["superseded"]),
        ("Coumadin held.", "Warfarin 5 mg daily", ["superseded"]),
        ("Switch warfarin to apixaban 5 mg bd.", "Warfarin 5 mg daily", ["superseded"]),
        ("Reduce warfarin to 3 mg daily.", "Warfarin 5 mg daily", ["superseded"]),
        ("Continue warfarin 5 mg daily.", "Stop warfarin", ["medication"]),
        ("Continue warfarin 5 mg daily.", "Warfarin 5 mg daily for 7 days", ["number"]),
        ("Hold warfarin. Resume warfarin tonight.", "Warfarin 5 mg daily", []),
        ("Stop warfarin after 3/9.", "Warfarin 5 mg daily", []),
        ("Do not stop warfarin.", "Warfarin 5 mg daily", []),
        ("Stop warfarin.", "Warfarin was stopped", []),
        ("Reduce warfarin to 3 mg daily.", "Coumadin 3 mg once a day", []),
    ],
)
def test_the_discharge_list_is_reconciled(flags, later, listed, expected):
    found = flags(f"Discharge medications:\n{listed}", "Home meds: warfarin 5 mg daily.", later)
    assert [flag["reason"] for flag in found] == expected
    assert all((flag["severity"], flag["source_note_id"]) == ("high", "2") for flag in found)


def test_a_value_shows_a_condition_that_no_note_names(flags):
    assert flags("She had hyponatremia.", "Na 126 today.") == []
    assert [flag["reason"] for flag in flags("She had hyponatremia.", "Na 141 today.")] == ["unsupported"]


def test_a_flag_names_the_words_that_differ(flags):
    said, charted = (
        "She was weaned to room air, and the nodule is in the left upper lobe.",
        "8mm RUL nodule. Weaned to RA.",
    )
    (flag,) = flags(said, charted)
    assert said[flag["summary_words_start"] : flag["summary_words_end"]] == "left"
    assert charted[flag["source_words_start"] : flag["source_words_end"]] == "RUL"
    assert (flag["summary_text"], flag["source_text"], flag["severity"]) == (said, "8mm RUL nodule.", "high")
    assert 0.5 < flag["score"] < 1


def test_a_hospitals_own_shorthand(flags, tmp_path):
    (tmp_path / "shorthand.yaml").write_text("always: {vhf: atrial fibrillation}")
    assert [flag["reason"] for flag in flags("He has atrial fibrillation.", "Has vhf.")] == ["unsupported"]
    assert flags("He has atrial fibrillation.", "Has vhf.", lexicon=tmp_path) == []


@pytest.mark.parametrize("text", ["", " \n", "?", "[**Name**]", "Allergies:", "5", "no", "mg " * 400, "1/2/3-4"])
def test_any_text_can_be_audited(text):
    for summary, notes in ((text, [text]), (text, ["Lasix 20 mg daily."]), ("Lasix 20 mg daily.", [text]), (text, [])):
        found = clinray.audit(summary, notes, checker="none", threshold=0).to_pylist()
        assert all(summary[flag["summary_start"] : flag["summary_end"]] == flag["summary_text"] for flag in found)
        assert clinray.omissions(summary, notes).num_rows == 0


@pytest.mark.parametrize(
    ("charted", "reasons"),
    [("Dispo: SNF today.", ["term"]), ("Home with VNA.", []), ("Declined rehab, going home today.", [])],
)
def test_where_the_patient_goes(flags, charted, reasons):
    found = flags("She was discharged home.", "Hopes to go home.", charted)
    assert [flag["reason"] for flag in found] == reasons


def test_a_negative_scan_was_done_and_a_cancelled_one_was_not(flags):
    said = "An MRI was performed."
    assert flags(said, "MRI negative.") == []
    assert [flag["reason"] for flag in flags(said, "MRI cancelled.")] == ["negation"]


@pytest.mark.parametrize(
    ("said", "charted"),
    [
        ("She had an uncomplicated appendectomy.", "Laparoscopic appendectomy done."),
        ("CT showed perforated diverticulitis.", "CT: perforated diverticulitis, free gas in the pelvis."),
        ("Legionella antigen was negative.", "Legionella Ag -ve."),
        ("He had two doses of hydralazine.", "Hydralazine 5 mg x2."),
        ("Propylthiouracil 200 mg was given for thyroid storm.", "Thyroid storm: PTU 200 mg given."),
        ("Staples come out on September 25.", "Staples out Sept 25."),
        ("Resume apixaban 5 mg twice daily on March 18.", "Hold apixaban 5 mg BID until Mar 18."),
    ],
)
def test_shorthand_that_bears_a_claim_out(flags, said, charted):
    assert flags(said, charted) == []


def test_a_drug_that_no_vocabulary_has_is_known_by_its_order(flags):
    notes = "Home medications:\nZorvexal 10 mg daily", "Stop Zorvexal."
    assert [flag["reason"] for flag in flags("Medicines to take home:\nZorvexal 10 mg daily", *notes)] == ["superseded"]


STOPPED_WARFARIN = (
    "Home meds: warfarin 5 mg daily, metformin 500 mg BID.",
    "GI bleed. Stop warfarin. Continue metformin.",
)
RISING = "Cr 1.1.", "Cr 1.9.", "Cr 2.8."


@pytest.mark.parametrize(
    ("said", "notes", "reasons"),
    [
        (
            "Discharge meds:\n1. Metformin 500 mg BID\nStopped medications:\n1. Warfarin 5 mg daily",
            STOPPED_WARFARIN,
            [],
        ),
        ("Do not take:\n- Warfarin 5 mg daily", STOPPED_WARFARIN, []),
        ("Discontinued medications:\n- Metformin 500 mg BID", STOPPED_WARFARIN, ["medication"]),
        ("He had been taking warfarin 5 mg daily before admission.", STOPPED_WARFARIN, []),
        ("He should resume warfarin.", STOPPED_WARFARIN, ["superseded"]),
        ("Apixaban 5 mg BID", ("Apixaban 5 mg BID.", "If Hgb drops, stop apixaban."), []),
        ("Ibuprofen 600 mg TID", ("Home meds: ibuprofen 600 mg TID.", "Stop all NSAIDs."), ["superseded"]),
        (
            "Amlodipine 5 mg daily",
            ("Home meds: amlodipine 5 mg daily.", "Amlodipine 5 -> 10 mg daily."),
            ["superseded"],
        ),
        (
            "Lasix was raised from 40 mg to 20 mg.",
            ("Home meds: Lasix 20 mg.", "Increase Lasix to 40 mg."),
            ["medication"],
        ),
        ("Acetaminophen 500 mg, 2 tablets TID", ("Acetaminophen 1000 mg TID.",), []),
        ("Oxycodone 5 mg every 6 hours", ("Oxycodone 5 mg q6h PRN pain.",), ["medication"]),
        ("Amoxicillin 875 mg BID", ("Augmentin 875 mg BID.",), ["term"]),
        ("Allergies: None", ("Allergies: penicillin",), ["negation"]),
        ("Code status: Full", ("Full code.", "Now DNR/DNI."), ["superseded"]),
        ("Creatinine improved from 2.8 to 1.1.", RISING, ["number"]),
        ("Creatinine peaked at 1.9.", RISING, ["number"]),
        ("Creatinine rose from 1.1 to a peak of 2.8.", RISING, []),
        ("Blood cultures pending.", ("Blood cultures pending.", "Blood cultures grew MRSA."), ["superseded"]),
        ("He had dyspnea without chest pain.", ("Denies chest pain but reports dyspnea.",), []),
    ],
)
def test_a_course_is_followed_to_its_end(flags, said, notes, reasons):
    assert [flag["reason"] for flag in flags(said, *notes)] == reasons
