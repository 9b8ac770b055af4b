# Words that may stand between what is measured and its value.
filler: >
  count serum plasma blood whole venous arterial capillary fingerstick poc dosage rose risen fell fallen dropped climbed
  raised lowered changed trended trending peak peaked nadir stable normal normalized elevated high low down back repeat
  recheck rechecked latest baseline oral orally mouth intravenous intravenously subcutaneous subcutaneously inhaled tablet
  tablets capsule capsules patch er xl sr mr hcl hydrochloride tartrate succinate sulfate besylate sig score settled
  recovered stabilized only just release increase decrease reduce maintenance bolus taper target
# A value in one of these is not the blood's.
specimens: urine urinary fluid ascitic pleural stool drain
present: currently current now today discharge discharged latest remains presently final recent transfer continues leaves is
past: >
  admission admitted initially initial previously previous prior peak peaked nadir baseline originally formerly presented
  presentation arrival ago preoperative preoperatively yesterday goal target from lowest highest reached maximum
# A value that something went back to is taken for its last.
recovered: improved normalized recovered settled stabilized returned corrected resolved

routes: {oral: mouth oral orally, intravenous: intravenous intravenously infusion drip bolus, subcutaneous: subcutaneous subcutaneously,
  intramuscular: intramuscular intramuscularly, inhaled: inhaled nebulizer nebulizers nebulized nebulization inhaler,
  topical: topical topically, transdermal: transdermal patch, rectal: rectal rectally suppository, sublingual: sublingual}
# A note's order is a summary's fact, which a checker is told by the tense.
carried_out: {stop: stopped, discontinue: discontinued, cease: ceased, hold: held, withhold: withheld, start: started,
  begin: began, add: added, resume: resumed, restart: restarted, increase: increased, decrease: decreased, reduce: reduced,
  change: changed, switch: switched, transfuse: transfused, give: gave, admit: admitted}
# "Switch A to B" stops A and starts B.
swaps: switch switched change changed transition transitioned convert converted replace replaced narrow narrowed swap swapped
# After "stop", one of these puts it in the future.
later: after once when if until unless

allergy: allergy allergies allergic anaphylaxis intolerance intolerant hypersensitivity
reactions: rash hives urticaria angioedema reaction avoid swelling itching

of_code_status: code resus resuscitate resuscitation resuscitated intubate intubation comfort escalation
code_status:
  full: [full code, for resus, for resuscitation, for cardiopulmonary resuscitation, for full escalation, full resuscitation,
    for full resuscitation, full escalation]
  no resuscitation: [do not resuscitate, not for resus, not for resuscitation, not for cardiopulmonary resuscitation,
    do not attempt resuscitation, do not attempt cardiopulmonary resuscitation, no cardiopulmonary resuscitation,
    not to be resuscitated, not to attempt resuscitation, not to resuscitate, allow natural death, no chest compressions, no compressions, no resuscitation]
  no intubation: [do not intubate, not for intubation, not to be intubated]
  comfort: [comfort measures only, comfort measures, comfort care, comfort focused care, end of life care]

pending: pending outstanding awaited incubating
awaiting: yet available back sent await awaiting chase follow followed result results
no_result: disposition plan bed placement authorization auth approval insurance transfer transport discharge
follow_up: >
  follow followup surveillance repeat recheck recommend recommended outpatient clinic reimage reimaging rescan arrange
  needs requested due advised suggest
gone_by: ago old previous previously prior last born gestation pod postoperative
after_discharge: outpatient surveillance nonemergent nonurgent elective
incidental: incidental incidentally
to_be_followed: nodule nodular lesion mass cyst polyp aneurysm adenoma opacity lymphadenopathy
advice: workup recommend recommended recommendation recommendations advise advised surveillance warrants warranted suggest suggested
arranging: outpatient recheck repeat booked referral
routine: blood metabolic panel function electrolytes culture cultures swab urinalysis

# With one of these, a sentence's subject describes the patient.
the_patient: old woman man female male lady gentleman girl boy infant

# A study that one of these follows was done, and found nothing.
no_finding: negative growth nonreactive undetectable unremarkable showed shows

sides: left right bilateral
# One for the other, in a sentence that is otherwise the same, changes its meaning.
opposites: [increased decreased, increased reduced, improved worsened, better worse, high low, higher lower, upper lower,
  elevated decreased, elevated low, elevated normal, normal abnormal, acute chronic, benign malignant, mild severe,
  mild moderate, moderate severe, anterior posterior, proximal distal, medial lateral, superior inferior, male female,
  systolic diastolic, sensitive resistant, reduced preserved, ischemic hemorrhagic, gain loss, small large, partial complete,
  partial total, open laparoscopic, elective emergency, before after, rose fall, internal external, cervical lumbar,
  stable unstable, displaced nondisplaced, ruptured unruptured, regular irregular, voluntary involuntary, won lost,
  succinate tartrate, extended immediate]
# Names that are nearly the same, but never one for another.
confusable: [ST elevation myocardial infarction = non-ST elevation myocardial infarction]
# With one of these, a drug is one that the patient leaves on.
leaving: discharge discharged continue continues takes take taking remains
# These are for the stay alone, unless the last notes say otherwise.
for_the_ward: [antibiotic, analgesia, antiemetic, laxative, benzodiazepine, low molecular weight heparin, heparin,
  bronchodilator, steroid, insulin, proton pump inhibitor]
destinations: {home: home, facility: facility rehabilitation, hospice: hospice}
discharged: discharged
going: discharge discharged disposition transfer transferred going go goes today tomorrow accepted leaving left ready
going_home: discharge
# With one of these, it is not, or not yet.
formerly: before prior previously formerly had
conditions: if unless when once provided
as_needed: needed required necessary
highest: peak peaked highest maximum
lowest: nadir lowest
a_day_away: yesterday tomorrow overnight tonight night eve evening

# A condition that a value shows, though no note names it. Ranges are those of each usual unit.
shown_by:
  hyponatremia: sodium 90-134
  hypernatremia: sodium 146-200
  hypokalemia: potassium 1-3.4
  hyperkalemia: potassium 5.1-10
  hypomagnesemia: magnesium 0.1-1.7
  hypocalcemia: calcium 1.3-2.15 4-8.4
  hypercalcemia: calcium 2.6-4 10.4-20
  hypophosphatemia: phosphate 0.1-2.4
  hypoglycemia: glucose 0.5-3.9 30-69
  hyperglycemia: glucose 11-29 180-2000
  hypoalbuminemia: albumin 0.5-3.4 10-34
  anemia: hemoglobin 2-12.9 30-129
  leukocytosis: white cell count 11-300 11000-300000
  leukopenia: white cell count 0-3.9
  neutropenia: neutrophil count 0-1.5 20-1500
  thrombocytopenia: platelets 0-149
  coagulopathy: INR 1.5-20
  acidosis: pH 6.5-7.34
  lactic acidosis: lactate 2.1-30
  hypercapnia: pCO2 6.1-15 46-150
  hypoxemia: oxygen saturation 40-92
  acute kidney injury: creatinine 1.3-25 115-2000
  rhabdomyolysis: creatine kinase 1000-1000000
  hyperbilirubinemia: bilirubin 1.3-900
  fever: temperature 37.8-43 100-108
  hypotension: blood pressure 76-99
  tachycardia: heart rate 100-300
  bradycardia: heart rate 20-59
  tachypnea: respiratory rate 21-90
