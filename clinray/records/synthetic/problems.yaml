# <a|b> is a choice of wording, and {blank} comes from words.yaml, measures.yaml or the patient.
# `risk` adds to the hidden severity, `organs` are strained, `holds` are home drugs that stop, and `code` is ICD-9's.
admitting:
- name: community-acquired pneumonia
  code: "486"
  risk: 0.1
  organs: [lungs, infection]
  complaint: Cough and fever.
  story:
  - This is a {age}-year-old {person} with {days} days of productive cough, fever and {side}-sided pleuritic pain.
  - The <family|visiting nurse> noticed that breathing was labored on the morning of admission and called an ambulance.
  - In the emergency department the patient was given oxygen and {liters} liters of saline.
  denies: [hemoptysis, recent travel]
  study: chest study
  finding: There is a dense consolidation in the {side} lower lobe with air bronchograms.
  drugs: [ceftriaxone, azithromycin]
  course:
  - The patient was admitted to the ICU with community-acquired pneumonia of the {side} lower lobe.
  - Sputum culture grew <Streptococcus pneumoniae|Haemophilus influenzae|Moraxella catarrhalis>.
  - The urine Legionella antigen was negative.
  plan: For pneumonia, follow the fever curve, encourage airway clearance and wean oxygen as able.
  follow_up: Repeat the chest film in {weeks} weeks to confirm that the consolidation has cleared.
- name: sepsis from pyelonephritis
  code: "0389"
  risk: 0.4
  organs: [heart, infection]
  complaint: Fever and flank pain.
  story:
  - This is a {age}-year-old {person} with {days} days of dysuria followed by rigors and {side} flank pain.
  - The patient was found <on the bathroom floor|in bed, too weak to stand> by a <neighbor|relative>.
  - Blood pressure was low in the emergency department, where {liters} liters of crystalloid were given.
  denies: [cough, diarrhea]
  study: abdominal study
  finding: The {side} kidney is swollen, with perinephric stranding and no obstructing stone.
  drugs: [cefepime, vancomycin]
  holds: [lisinopril, metformin]
  course:
  - The patient was admitted to the ICU with sepsis from {side} pyelonephritis.
  - Urine culture grew <Escherichia coli|Klebsiella pneumoniae|Proteus mirabilis> that was sensitive to cephalosporins.
  - Urology saw the patient and found no need for drainage.
  plan: For sepsis, trend the lactate, keep the mean pressure above 65 and narrow antibiotics by culture.
  follow_up: See urology in {weeks} weeks with a renal ultrasound.
- name: acute systolic heart failure
  code: "42821"
  risk: 0
  organs: [lungs]
  complaint: Shortness of breath.
  story:
  - This is a {age}-year-old {person} with {days} days of worsening dyspnea, orthopnea and leg swelling.
  - Weight is up by {pounds} pounds after <a run of restaurant meals|a holiday with salty food>.
  - The patient has been sleeping in a chair and is breathless on walking to the bathroom.
  denies: [chest pain, palpitations]
  study: chest study
  finding: There is interstitial pulmonary edema with a small {side} pleural effusion.
  drugs: [furosemide, spironolactone]
  holds: [naproxen]
  course:
  - The patient was admitted to the ICU with acute systolic heart failure and volume overload.
  - Bedside ultrasound showed an ejection fraction of <25|30|35>%.
  - Diuresis removed a total of {liters} liters of fluid.
  plan: For heart failure, weigh daily, restrict sodium and aim for a negative fluid balance.
  follow_up: See the heart failure clinic in {weeks} weeks with a chemistry panel.
- name: upper gastrointestinal bleeding
  code: "5789"
  risk: -0.2
  organs: [blood, gut]
  complaint: Black stools.
  story:
  - This is a {age}-year-old {person} with {days} days of melena and lightheadedness on standing.
  - On the day of admission there was an episode of coffee-ground emesis <at home|at work|in the car>.
  - Two large intravenous lines were placed in the emergency department and blood was crossmatched.
  denies: [chest pain, syncope]
  study: abdominal study
  finding: The wall of the duodenal bulb is thickened, without perforation or active extravasation.
  drugs: [pantoprazole]
  holds: [aspirin, naproxen]
  course:
  - The patient was admitted to the ICU with upper gastrointestinal bleeding.
  - Endoscopy showed a {millimeters} mm duodenal ulcer with a visible vessel, which was <clipped|cauterized>.
  - A total of <2|3|4> units of red cells were transfused.
  plan: For the bleeding, check serial blood counts and transfuse if the hemoglobin falls under 7.
  follow_up: See gastroenterology in {weeks} weeks for a repeat endoscopy.
- name: acute myocardial infarction
  code: "41071"
  risk: -0.3
  organs: [heart]
  complaint: Chest pressure.
  story:
  - This is a {age}-year-old {person} with substernal pressure that began while <climbing stairs|gardening|carrying groceries>.
  - The pain spread to the jaw and was accompanied by sweating and nausea.
  - There had been milder episodes on exertion for {days} days, and the first troponin was raised.
  denies: [syncope, leg swelling]
  study: chest study
  finding: The coronary arteries are calcified and there is mild pulmonary vascular congestion.
  drugs: [aspirin, clopidogrel, atorvastatin, enoxaparin]
  holds: [naproxen]
  course:
  - The patient was admitted to the ICU with an acute myocardial infarction.
  - Catheterization showed a <80|90|95>% stenosis of the <circumflex|right coronary|left anterior descending> artery, which was stented.
  - The radial access site was free of hematoma.
  plan: For the infarction, stay on telemetry and repeat the tracing with any chest pain.
  follow_up: See cardiology in {weeks} weeks and enroll in cardiac rehabilitation.
- name: COPD exacerbation
  code: "49121"
  risk: -0.3
  organs: [lungs]
  complaint: Wheezing.
  story:
  - This is a {age}-year-old {person} with {days} days of wheezing and thicker sputum after a head cold.
  - The rescue inhaler was needed every <two|three> hours and gave little relief.
  - A blood gas in the emergency department showed carbon dioxide retention.
  denies: [chest pain, hemoptysis]
  study: chest study
  finding: The lungs are hyperinflated, with flattened diaphragms and a {side} apical bulla.
  drugs: [prednisone, doxycycline, tiotropium]
  course:
  - The patient was admitted to the ICU with a COPD exacerbation.
  - The viral panel was positive for <rhinovirus|parainfluenza|metapneumovirus>.
  - Nebulizers were spaced out as the wheezing allowed.
  plan: For COPD, continue nebulizers and avoid giving more oxygen than is needed.
  follow_up: See pulmonology in {weeks} weeks for spirometry.
- name: intracerebral hemorrhage
  code: "431"
  risk: 0.6
  organs: [brain]
  complaint: Headache and weakness.
  story:
  - This is a {age}-year-old {person} with sudden headache, vomiting and slurred speech <at breakfast|while watching television>.
  - The family saw a facial droop and called an ambulance at once.
  - Home blood pressure readings had been high for {days} days.
  denies: [head trauma, neck pain]
  study: head study
  finding: There is a {millimeters} mm hemorrhage in the {side} basal ganglia with surrounding edema.
  drugs: [levetiracetam, amlodipine]
  holds: [aspirin, naproxen]
  course:
  - The patient was admitted to the ICU with an intracerebral hemorrhage in the {side} basal ganglia.
  - Neurosurgery saw the patient and advised against an operation.
  - Angiography showed no aneurysm or vascular malformation.
  plan: For the hemorrhage, do frequent neurological checks and keep the head of the bed raised.
  follow_up: See the stroke clinic in {weeks} weeks with an MRI of the brain.
- name: acute pancreatitis
  code: "5770"
  risk: -0.1
  organs: [gut, infection]
  complaint: Abdominal pain.
  story:
  - This is a {age}-year-old {person} with {days} days of epigastric pain that bores through to the back.
  - The patient has vomited repeatedly and is unable to keep liquids down.
  - The lipase was {volume} in the emergency department, where {liters} liters of fluid were given.
  denies: [melena, jaundice]
  study: abdominal study
  finding: The pancreas is edematous, with a {millimeters} mm fluid collection near the tail.
  drugs: [hydromorphone, thiamine]
  holds: [metformin]
  course:
  - The patient was admitted to the ICU with acute pancreatitis.
  - Ultrasound showed gallstones without a dilated common duct.
  - Surgery saw the patient and advised that cholecystectomy should wait for recovery.
  plan: For pancreatitis, match fluids to urine output, treat pain and feed early if tolerated.
  follow_up: See general surgery in {weeks} weeks to plan a cholecystectomy.
- name: pulmonary embolism
  code: "41519"
  risk: -0.2
  organs: [lungs]
  complaint: Sudden breathlessness.
  story:
  - This is a {age}-year-old {person} with sudden dyspnea and pleuritic pain after a long <flight|bus journey|drive>.
  - The {side} calf had been swollen and sore for {days} days.
  - There is no earlier clot in the patient or in the family.
  denies: [hemoptysis, syncope]
  study: chest study
  finding: There is a wedge-shaped opacity at the {side} base that suggests a pulmonary infarct.
  drugs: [apixaban]
  holds: [naproxen]
  course:
  - The patient was admitted to the ICU with a pulmonary embolism that was seen on CT angiography.
  - Duplex ultrasound showed a thrombus in the {side} <popliteal|femoral> vein.
  - Thrombolysis was discussed and was not given.
  plan: For the embolism, continue anticoagulation and watch for bleeding.
  follow_up: See hematology in {weeks} weeks to decide the length of anticoagulation.

newborn:
- name: prematurity with respiratory distress
  code: "769"
  risk: 0
  organs: [lungs]
  complaint: Prematurity.
  story:
  - This {infant} was born at <30|31|32|33|34> weeks by <vaginal delivery|cesarean section> and weighed {grams} grams.
  - The pregnancy was complicated by <preterm labor|preeclampsia|early rupture of the membranes>.
  - Apgar scores were <5|6|7> at one minute and <8|9> at five minutes.
  - The infant was grunting in the delivery room and was brought to the unit on CPAP.
  study: newborn study
  finding: The lungs have a fine granular pattern that is consistent with surfactant deficiency.
  drugs: [ampicillin, caffeine, cholecalciferol]
  course:
  - The infant was admitted for prematurity with respiratory distress.
  - The blood culture from birth showed no growth.
  - Phototherapy was given for a bilirubin of <9|10|11|12>.<2|5|8>.
  - The hearing screen was passed in both ears.
  plan: For prematurity, advance feeds slowly and watch for apnea.
  follow_up: See the pediatrician in {days} days for a weight check.

# The chance of each is logistic(odds + severity).
complications:
- name: acute kidney injury
  code: "5849"
  odds: -1
  organs: [kidneys]
  holds: [lisinopril, metformin, naproxen, spironolactone]
  course:
  - The patient developed acute kidney injury, and the creatinine rose to {creatinine}.
  - The urine sediment showed <granular|hyaline> casts.
  plan: For the kidney injury, avoid nephrotoxins and adjust doses to renal function.
- name: atrial fibrillation
  code: "42731"
  odds: -2
  organs: []
  drugs: [amiodarone]
  course:
  - The patient had a run of atrial fibrillation at <130|140|150> beats per minute that converted within the hour.
  plan: For atrial fibrillation, stay on telemetry and replete magnesium.
- name: delirium
  code: "2930"
  odds: -1.7
  organs: [brain]
  drugs: [quetiapine]
  course:
  - The patient developed delirium that was worse at night.
  plan: For delirium, reorient often, open the blinds by day and protect sleep.
- name: Clostridium difficile colitis
  code: "00845"
  odds: -3
  organs: [gut]
  drugs: [metronidazole]
  course:
  - The patient developed diarrhea, and the stool was positive for Clostridium difficile.
  plan: For colitis, keep contact precautions and count stools.

# `share` is of those aged 65.
chronic:
- {name: hypertension, code: "4019", share: 0.45, risk: 0, drug: lisinopril}
- {name: type 2 diabetes, code: "25000", share: 0.25, risk: 0.1, drug: metformin}
- {name: hyperlipidemia, code: "2724", share: 0.35, risk: 0, drug: atorvastatin}
- {name: coronary artery disease, code: "41401", share: 0.2, risk: 0.1, drug: aspirin}
- {name: hypothyroidism, code: "2449", share: 0.15, risk: 0, drug: levothyroxine}
- {name: depression, code: "311", share: 0.15, risk: 0, drug: sertraline}
- {name: gout, code: "2749", share: 0.1, risk: 0, drug: allopurinol}
- {name: osteoarthritis, code: "71590", share: 0.2, risk: 0, drug: naproxen}
- {name: dementia, code: "29420", share: 0.06, risk: 0.4, drug: donepezil}
- {name: cirrhosis, code: "5715", share: 0.06, risk: 0.6, drug: lactulose}
- {name: pulmonary hypertension, code: "4168", share: 0.05, risk: 0.3, drug: torsemide}

says:
  allergy: Allergic to {allergen}, which causes {reaction}.
  no allergy: No known drug allergies.
  history:
  - There is a remote history of {ailment} that was treated at [**Hospital1 {count}**].
  - The patient had {operation} {years} years ago.
  social:
  - The patient lives {household} and <works|has worked> as {occupation}.
  - <Never smoked|Quit smoking {years} years ago> and drinks alcohol <rarely|on weekends|with dinner>.
  - A <parent|sibling|grandparent> had {inherited}.
  first vitals: On admission the temperature was {temperature}, heart rate {pulse}, blood pressure {systolic}/{diastolic} and respiratory rate {breaths}.
  first labs:  # each with the value that may be miscopied
    On admission the WBC was {wbc}, hemoglobin {hemoglobin} and platelets {platelets}.: wbc
    On admission the sodium was {sodium}, potassium {potassium}, BUN {bun} and creatinine {creatinine}.: creatinine
    On admission the lactate was {lactate}.: lactate
  last labs:
  - At discharge the WBC was {wbc}, hemoglobin {hemoglobin} and platelets {platelets}.
  - At discharge the sodium was {sodium}, potassium {potassium}, BUN {bun} and creatinine {creatinine}.
  started: "{order} was started for {reason}."
  stopped: "{drug} was stopped on hospital day {day}."
  held: "{drug} was stopped because of {reason}."
  intubated: The patient was intubated for <rising work of breathing|worsening gas exchange|fatigue and hypoxemia>.
  extubated: The patient was extubated after a <successful|two-hour> breathing trial.
  recovered: By discharge the patient was <eating well|sleeping well|in good spirits> and walking <with a walker|in the hall|with help>.
  died:
  - The family met with the team, and the goals of care were changed to comfort measures only.
  - The patient died with <the family|a chaplain|a close friend> at the bedside.
  pending: The {send_out} is still pending at discharge.
  home: [Discharged home with family., Discharged home with a visiting nurse.]
  to a facility: [Discharged to a rehabilitation hospital., Discharged to a skilled nursing facility.]
