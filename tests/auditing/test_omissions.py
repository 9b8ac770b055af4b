import pytest

CASES = [
    ("allergy", ["Allergies: Bactrim - hives"], "Allergic to trimethoprim-sulfamethoxazole."),
    ("allergy", ["Rash on phenytoin.", "She is allergic to Dilantin."], "Allergies: phenytoin"),
    ("code status", ["Full code.", "Now DNACPR."], "She is not for resuscitation."),
    ("medication", ["Home meds: lisinopril 10 daily", "Stop lisinopril."], "Lisinopril was discontinued."),
    ("medication", ["Home meds: Lasix 20 mg daily", "Increase Lasix to 40 mg daily."], "Furosemide 40 mg daily."),
    ("medication", ["Start apixaban 5 mg bd."], "Eliquis was begun."),
    ("pending", ["Ascites cytology still pending."], "Cytology of the ascites is awaited."),
    ("follow-up", ["Incidental 8 mm nodule. Recommend CT in 3 months."], "The nodule needs a repeat CT."),
    ("diagnosis", ["Diagnosis: NSTEMI"], "He had a non-ST elevation myocardial infarction."),
    ("procedure", ["Procedure: lap chole"], "She had a cholecystectomy."),
]


@pytest.mark.parametrize(("kind", "notes", "carried"), CASES)
def test_an_omission_cites_the_chart_until_it_is_carried(omitted, kind, notes, carried):
    ((found, cited),) = omitted("Went home.", *notes)
    assert found == kind
    assert cited in notes[-1]
    assert omitted(f"Went home.\n\n{carried}", *notes) == []


@pytest.mark.parametrize(
    "notes",
    [
        ["Allergies: NKDA\nA/P\n- continue to monitor"],
        ["Full code."],
        ["[ ] DNR/DNI\n[x] Full code"],
        ["Blood cultures pending.", "Blood cultures grew nothing."],
        ["Discharge is held pending review."],
        ["Start heparin 5000 units tid.", "Walking.", "Walking well.", "Home."],
        ["Start ceftriaxone 1 g IV daily."],
        ["Would consider starting spironolactone later."],
        ["Repeat CXR in the morning."],
    ],
)
def test_what_need_not_be_carried(omitted, notes):
    assert omitted("Went home.", *notes) == []


def test_to_name_a_stopped_drug_is_not_to_say_that_it_was_stopped(omitted):
    notes = ["Home meds: empagliflozin 25 mg daily", "Stop empagliflozin."]
    assert omitted("He takes empagliflozin and came with ketoacidosis.", *notes) == [("medication", notes[1])]


@pytest.mark.parametrize(
    ("kind", "notes", "carried"),
    [
        ("allergy", ["Allergies: iodinated contrast (hives)"], "He is allergic to contrast."),
        ("pending", ["Thyroid antibodies sent, not back yet."], "Thyroid antibodies are pending."),
        ("medication", ["Enoxaparin 40 mg daily for 6 weeks.", "Well.", "Well."], "Enoxaparin 40 mg daily."),
        (
            "follow-up",
            ["Ruptured 7 mm aneurysm coiled.", "Incidental 3 mm aneurysm. Surveillance is recommended."],
            "A 3 mm aneurysm needs watching.",
        ),
    ],
)
def test_what_must_be_carried_in_other_words(omitted, kind, notes, carried):
    told = "A 7 mm aneurysm was coiled."
    assert [found for found, _ in omitted(told, *notes)] == [kind]
    assert omitted(f"{told} {carried}", *notes) == []
