# Section: its headings. A section's own name is a heading too. Case and punctuation don't matter.
Addendum: [attending addendum, addendum to hospital course]
Allergies: [adr, adrs, all, allergy, drug allergies, allergies to medications, medication allergies, allergies and adverse reactions,
  allergies/adr, allergies/intolerances, allergies and intolerances, known allergies, allergy status, adverse reactions,
  adverse drug reactions, allergies and adverse drug reactions]
Assessment and plan: [assessment, plan, p, recs, a/p, a&p, assessment/plan, impression and plan, impression/plan, recommendations,
  recommendation, plan of care, treatment plan, medical decision making, assessment and recommendations]
Chief complaint: [cc, chief complaints, presenting complaint, pc, reason for admission, reason for visit, reason for consult,
  reason for consultation, reason for referral]
Code status: []
Communication: []
Comparison: [comparisons]
Conclusions: [conclusion]
Contrast: []
Current medications: [medications, meds, inpatient medications, infusions]
Diagnosis: [diagnoses, admission diagnosis, admission diagnoses, admitting diagnosis, admitting diagnoses,
  preoperative diagnosis, preoperative diagnoses, postoperative diagnosis, postoperative diagnoses]
Discharge condition: [condition and disposition, condition on discharge, condition at discharge, condition upon discharge, discharge status]
Discharge diagnosis: [discharge diagnoses, final diagnosis, final diagnoses, principal diagnosis, primary diagnosis,
  discharge dx, final dx, secondary diagnosis, secondary diagnoses, diagnosis on discharge, diagnoses on discharge]
Discharge disposition: [disposition, dispo, facility]
Discharge examination: [discharge exam, discharge physical exam, discharge physical examination, exam on discharge,
  physical examination on discharge, physical exam on discharge, discharge vitals]
Discharge instructions: [followup instructions, follow up instructions, follow up, followup, instructions, discharge plan,
  patient instructions, discharge followup, transitional issues, f/u, actions for gp, gp actions,
  actions and follow up, follow up plan, follow up appointments, follow up arrangements]
Discharge labs: [labs on discharge, labs at discharge, discharge laboratory data]
Discharge medications: [medications on discharge, medications at discharge, discharge meds, medications upon discharge,
  medication on discharge, medication at discharge, discharge medication, discharge medication list, medicines on discharge,
  discharge medicines, discharge prescriptions, discharge medication reconciliation, discharge med rec, meds for home,
  meds at discharge, meds on discharge, d/c meds, dc meds, scripts, tto, ttos, tta, ttas, medications to take home,
  medication changes, changes to medication, your medications, your medicines]
Family history: [fh, fhx, family hx, family medical history]
Findings: [operative findings, intraoperative findings, interpretation, gross findings]
History: [clinical history, medical condition, underlying medical condition, clinical information]
History of present illness: [hpi, history of the present illness, present illness, brief history, subjective,
  history of presenting illness, brief history of present illness]
Hospital course: [brief hospital course, summary of hospital course, clinical narrative, clinical summary, clinical course,
  course in the hospital, course, icu course,
  hospital course by problem, hospital course by system, hospital course by systems, hospital course and treatment,
  emergency department course, ed course, concise summary of hospital course]
Image type: []
Imaging: [imaging studies, radiology, radiologic data]
Impression: [impressions, imp, final impression, clinical impression, diagnostic impression]
Indication: [indications, indication for procedure, indications for procedure, indication for surgery,
  indications for surgery, indication for operation, indications for operation]
Labs imaging: [pertinent results, labs, laboratory, laboratory data, laboratory studies, laboratory results, lab results,
  labs/radiology, labs and imaging, pertinent labs, admission labs, labs on admission, laboratory values, studies,
  diagnostic studies, diagnostic data, laboratory data on admission, microbiology]
Major surgical or invasive procedure: [major surgical or invasive procedures, procedure, procedures, procedure performed,
  procedures performed, operation, operations, operation performed, operative procedure, title of operation]
Medication history: [medications on admission, admission medications, home medications, home meds, outpatient medications,
  medications prior to admission, medications at home, preadmission medications, prior to admission medications,
  pta meds, pta medications, drug history, dh, dhx, regular medications, usual medications, medication on admission,
  meds on admission, admission meds, outpatient meds]
Other medications: [other icu medications]
Past medical history: [pmh, pmhx, medical history, past history, past surgical history, psh, surgical history,
  past medical/surgical history, past medical and surgical history]
Pending results: [pending, results pending, pending studies, pending labs, pending tests, outstanding results,
  outstanding investigations, results awaited, pending at discharge, results pending at discharge, tests pending at discharge]
Physical examination: [o/e, physical exam, pe, exam, examination, objective, admission exam, admission physical exam,
  physical examination on admission, physical exam on admission]
Procedure details: [description of procedure, description of the procedure, procedure in detail, details of procedure,
  description of operation, operative note, procedure note]
Reason: [reason for exam, reason for examination, reason for this examination]
Review of systems: [ros, systems review]
Social and family history: [family and social history, family/social history]
Social history: [sh, shx, social hx, habits]
Technique: []
Wet read: []
24 hour events: [overnight events, interval history, interval events, events]

# Sentences that begin like this make no links. A colon at the end means that the note must have one there too.
boilerplate: ["admission date:", "discharge date:", "date of admission:", "date of discharge:", "date of birth:", "dob:",
  "date of service:", "date:", "name:", "patient name:", "unit no:", "mrn:", "medical record number:", "sex:", "service:",
  "attending:", "attending physician:", "author:", "job:", "d:", "dd:", "dt:", "completed by:", "signed:", "dictated by",
  transcribed by, signed by, cosigned by, electronically signed, signed electronically, medquist36, final report,
  end of report, "page:", over cont, it was a pleasure, it has been a pleasure, thank you for, thank you very much,
  we wish you, sincerely, best regards, your care team, dear, please do not hesitate, please feel free, if you have any questions,
  this note was dictated, this note was generated, this report was dictated, this document was created,
  this document is confidential, this note is confidential, confidentiality notice, dictated but not read,
  the preadmission medication list is accurate, i have personally reviewed, i personally reviewed, i saw and examined,
  i have seen and examined, i agree with the resident, i agree with the above, i agree with his her note]
