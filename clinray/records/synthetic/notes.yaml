# A section's parts are passages of observations.yaml, topics of facts, or `given`, `current drugs` and `plans`.
# Two of the categories end in a space, as they do in MIMIC-III.
kinds:
  admission:
    category: "Physician "
    sections:
      Chief Complaint: [complaint]
      History of Present Illness: [story]
      Allergies: [allergies]
      Past Medical History: [history]
      Home Medications: [home drugs]
      Social and Family History: [social]
      Review of Systems: [review]
      Physical Examination: [first vitals, first exam]
      Labs: [first labs]
      Diagnosis: [diagnosis]
      Assessment and Plan: [events, plans, routine]
  birth:
    category: "Physician "
    sections:
      Chief Complaint: [complaint]
      History of Present Illness: [story]
      Physical Examination: [first exam]
      Diagnosis: [diagnosis]
      Assessment and Plan: [events, plans, infant feeding]
  progress:
    category: "Physician "
    sections:
      History of Present Illness: [story again]
      Allergies: [allergies again]
      Past Medical History: [history again]
      24 Hour Events: [events]
      Current Medications: [current drugs]
      Physical Examination: [vitals, neuro, respiratory, circulation, abdomen, renal, fever, skin]
      Flowsheet: [flowsheet]
      Labs: [labs, specimens]
      Assessment and Plan: [plans, outlook, routine, family]
  last:  # Without its title, it would be taken for a summary, and so for no source.
    category: "Physician "
    sections:
      Progress Note: [events]
      Physical Examination: [last exam]
      Labs: [last labs]
      Discharge Medications: [discharge drugs]
      Pending Results: [pending]
      Follow Up: [follow-up]
      Disposition: [disposition]
  shift:
    category: Nursing/other
    sections:
      EVENTS: [events, given]
      NEURO: [neuro]
      RESP: [respiratory]
      CV: [vitals, circulation]
      GI/GU: [abdomen, renal]
      ID: [fever]
      SKIN: [skin]
      LABS: [labs, specimens]
      CARE: [flowsheet, bedside care]
      SOCIAL: [family]
      PLAN: [plans, nursing plan]
  nursing:
    category: Nursing
    sections:
      History: [story again]
      Assessment: [vitals, neuro, respiratory, circulation, abdomen, renal, fever, skin, labs]
      Flowsheet: [flowsheet, specimens]
      Action: [events, given, bedside care]
      Response: [outlook, family]
      Plan: [plans, nursing plan]
  chest film:
    category: Radiology
    sections: {INDICATION: [request], TECHNIQUE: [chest technique], FINDINGS: [chest, incidental], IMPRESSION: [reporting]}
  chest study:
    category: Radiology
    sections:
      INDICATION: [request]
      TECHNIQUE: [chest technique]
      FINDINGS: [chest, incidental]
      IMPRESSION: [finding again, finding, reporting]
  abdominal study:
    category: Radiology
    sections:
      INDICATION: [request]
      TECHNIQUE: [scan technique]
      FINDINGS: [viscera, incidental]
      IMPRESSION: [finding again, finding, reporting]
  head study:
    category: Radiology
    sections: {INDICATION: [request], TECHNIQUE: [scan technique], FINDINGS: [head], IMPRESSION: [finding again, finding, reporting]}
  ecg: {category: ECG, sections: {Interpretation: [tracing]}}
  echo: {category: Echo, sections: {Indication: [request], Findings: [echo], Conclusions: [reporting]}}
  respiratory: {category: "Respiratory ", sections: {Assessment: [vitals, respiratory], Plan: [nursing plan]}}
  nutrition: {category: Nutrition, sections: {Assessment: [abdomen, skin, labs], Plan: [diet]}}
  general: {category: General, sections: {Communication: [family, outlook]}}
  nursery:
    category: Nursing/other
    sections:
      HISTORY: [story again]
      EVENTS: [events, given]
      RESP: [infant breathing]
      FEN: [infant feeding]
      DEV: [infant care]
      CARE: [infant checks]
      PLAN: [plans]
  newborn study:
    category: Radiology
    sections: {INDICATION: [request], TECHNIQUE: [chest technique], IMPRESSION: [finding again, finding, reporting]}

examination:
  adult: [neuro, respiratory, circulation, abdomen, skin]
  newborn: [infant breathing, infant care]

# Shares of the notes; an adult's are about MIMIC-III's. `study` is the one that shows the patient's problem.
adult: {shift: 0.395, chest film: 0.11, study: 0.13, nursing: 0.137, ecg: 0.08, progress: 0.068, echo: 0.012,
  respiratory: 0.015, nutrition: 0.005, general: 0.004}
newborn: {nursery: 0.92, study: 0.08}
outpatient: [chest film, chest film, abdominal study, ecg]
