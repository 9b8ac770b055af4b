header: "Admission Date: [**{admitted}**]   Discharge Date: [**{discharged}**]"
sections:  # each with the topics of its facts
  Allergies: [allergies]
  Chief Complaint: [complaint]
  History of Present Illness: [story]
  Past Medical History: [history]
  Social and Family History: [social]
  Medications on Admission: [home drugs]
  Admission Exam: [first vitals, first exam]
  Pertinent Results: [first labs, finding]
  Brief Hospital Course: [events]
  Discharge Exam: [last exam]
  Discharge Labs: [last labs]
  Discharge Medications: [discharge drugs]
  Discharge Diagnosis: [diagnosis]
  Pending Results: [pending]
  Discharge Instructions: [follow-up, advice]
  Discharge Disposition: [disposition]
spare words: [a, an, the, was, were]
# Boilerplate, which is in no note.
advice: If you have any questions, call <the clinic|the ward> at [**Telephone/Fax (1) {count}**].
addendum: "Addendum:\nA copy of this summary was sent to Dr. [**Last Name (STitle) {count}**] at the <family's|practice's> request."
# Nothing in any chart says these.
invented:
- A bone marrow biopsy showed myelodysplasia.
- An MRI of the spine showed an epidural abscess.
- A permanent pacemaker was implanted for complete heart block.
- A lumbar puncture showed viral meningitis.
- The stay was complicated by a fall with a wrist fracture.
- A skin biopsy confirmed leukocytoclastic vasculitis.
