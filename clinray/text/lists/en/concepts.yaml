# Concepts that the vocabularies of drugs and findings lack, or name otherwise than hospital notes do. Each line is one
# concept: its name, and then its other names after "=". A name that a vocabulary has keeps that vocabulary's id.
conditions: [
  coronary artery disease = coronary disease = ischemic heart disease = coronary heart disease,
  myocardial infarction = heart attack, ST elevation myocardial infarction = ST segment elevation myocardial infarction,
  non-ST elevation myocardial infarction = non-ST segment elevation myocardial infarction, unstable angina,
  acute coronary syndrome, angina = angina pectoris, congestive heart failure = heart failure = cardiac failure,
  heart failure with reduced ejection fraction = systolic heart failure, cardiogenic shock, septic shock, cardiac arrest,
  heart failure with preserved ejection fraction = diastolic heart failure, cardiac tamponade = tamponade,
  hypertension = high blood pressure, hypotension = low blood pressure = hypotensive, aortic stenosis, heart block,
  hyperlipidemia = dyslipidemia = hypercholesterolemia = high cholesterol, endocarditis, murmur,
  peripheral vascular disease = peripheral arterial disease = peripheral artery disease, aneurysm, vasospasm,
  deep vein thrombosis = deep venous thrombosis, pulmonary embolism = pulmonary embolus = pulmonary emboli,
  thrombus = thrombosis = clot = blood clot, stroke = cerebrovascular accident, infarct = infarction, ischemia,
  ischemic stroke = cerebral infarct = cerebral infarction, hemorrhagic stroke, bleeding = hemorrhage = bleed, hematoma,
  gastrointestinal bleeding = gastrointestinal bleed = gastrointestinal hemorrhage, varices, esophageal varices,
  gastric varices, ulcer, duodenal ulcer, gastric ulcer, peptic ulcer = peptic ulcer disease, perforation, ileus,
  obstruction, small bowel obstruction, anastomotic leak, bile leak, leak, diverticulitis, cholangitis, pancreatitis,
  gallstones = cholelithiasis, choledocholithiasis, spontaneous bacterial peritonitis, hepatorenal syndrome,
  hepatic encephalopathy, hepatitis B, hepatitis C, acute kidney injury = acute renal failure = acute kidney failure,
  chronic kidney disease = chronic renal failure = chronic renal insufficiency, contrast nephropathy, urinary retention,
  end stage kidney disease = end stage renal disease, urinary tract infection = urine infection, pyelonephritis, urosepsis,
  infection, bacteremia = bloodstream infection, ventriculitis, meningitis, wound infection = surgical site infection,
  aspiration pneumonia, respiratory failure, pulmonary edema, consolidation, effusion, empyema, nodule, mass, lesion, cyst,
  polyp, fracture, dislocation, cancer = malignancy = carcinoma, metastasis = metastases = metastatic disease,
  diabetes mellitus = diabetes = diabetic, type 1 diabetes = type 1 diabetes mellitus = type I diabetes,
  type 2 diabetes = type 2 diabetes mellitus = type II diabetes = diabetes type 2 = diabetes mellitus type 2,
  gestational diabetes, diabetic ketoacidosis, hyperosmolar hyperglycemic state, cerebral salt wasting,
  syndrome of inappropriate antidiuretic hormone secretion = inappropriate antidiuretic hormone secretion,
  hypovolemia = volume depletion = dehydration = dehydrated, volume overload = fluid overload = hypervolemia,
  hyponatremia = low sodium, hypokalemia = low potassium, hyperkalemia = high potassium, hypoglycemia = hypoglycemic,
  fever = febrile = pyrexia = feverish, dyspnea = shortness of breath = breathlessness = breathless = short of breath,
  hypoxemia = hypoxia = hypoxic = hypoxemic, wheezing = wheeze = wheezy, confusion = confused, delirium = delirious,
  edema = swelling, rash, rigors, dizziness = dizzy = lightheadedness = lightheaded, syncope = fainting, seizure = convulsion,
  lupus = systemic lupus erythematosus, bipolar disorder,
  vomiting = emesis = vomit = vomited, weight loss, weight gain, weakness, suicidal ideation = suicidal thoughts,
  alcohol withdrawal, overdose, preeclampsia = pre-eclampsia, febrile neutropenia = neutropenic fever = neutropenic sepsis,
  pressure ulcer = pressure injury = pressure sore, anaphylaxis, hives = urticaria, iron deficiency, placental abruption = abruption,
  epilepsy = seizure disorder, Parkinson disease = Parkinson's disease, suicide attempt, weight bearing, gout, psychosis, mania]

organisms: [
  Staphylococcus, Staphylococcus aureus = S aureus, methicillin-resistant Staphylococcus aureus, Streptococcus = streptococcal,
  methicillin-sensitive Staphylococcus aureus = methicillin-susceptible Staphylococcus aureus, Enterococcus = enterococcal,
  Staphylococcus epidermidis, Streptococcus pneumoniae = S pneumoniae = pneumococcus = pneumococcal, Haemophilus,
  group A Streptococcus = Streptococcus pyogenes, group B Streptococcus = Streptococcus agalactiae, Moraxella, Neisseria,
  Enterococcus faecalis = E faecalis, Enterococcus faecium = E faecium, Escherichia coli = E coli, Enterobacter, Proteus,
  Klebsiella = Klebsiella pneumoniae = K pneumoniae, Pseudomonas = Pseudomonas aeruginosa = P aeruginosa, Serratia,
  Citrobacter, Acinetobacter, Bacteroides = Bacteroides fragilis = B fragilis,
  Legionella, Listeria, Mycoplasma, Chlamydia, Salmonella, Shigella, Campylobacter,
  Helicobacter = Helicobacter pylori = H pylori, Candida, Aspergillus, Cryptococcus, Pneumocystis, Stenotrophomonas,
  Clostridioides difficile = Clostridium difficile = C difficile = C diff, tuberculosis, influenza, parainfluenza,
  respiratory syncytial virus, rhinovirus, adenovirus, metapneumovirus, norovirus, rotavirus, enterovirus, cytomegalovirus,
  COVID = COVID-19 = SARS-CoV-2 = coronavirus, herpes simplex virus, HIV]

procedures: [
  coronary artery bypass grafting = coronary artery bypass graft = bypass grafting = coronary bypass = bypass surgery,
  percutaneous coronary intervention, angioplasty, stent = stenting = stented, cardioversion = cardioverted, ablation,
  catheterization = cardiac catheterization = coronary angiography = coronary angiogram, pacemaker, defibrillator,
  valve replacement, thrombectomy, thrombolysis = thrombolyzed, endarterectomy, embolization, coiling = coiled = coils,
  clipping, craniotomy, shunt, external ventricular drain = ventriculostomy, lumbar puncture, intubation = intubated,
  tracheostomy, bronchoscopy, thoracentesis, chest tube = chest drain, paracentesis, colonoscopy, sigmoidoscopy, ERCP,
  upper endoscopy = endoscopy = gastroscopy = esophagogastroduodenoscopy, laparotomy, laparoscopy, colostomy, ileostomy,
  appendectomy = appendicectomy, resection, biopsy = biopsied, debridement, amputation, fasciotomy, nephrostomy, cystoscopy,
  hemiarthroplasty, total hip replacement = total hip arthroplasty, total knee replacement = total knee arthroplasty,
  internal fixation, cesarean section = cesarean = cesarean delivery, hemodialysis = dialysis = renal replacement therapy,
  transfusion = transfused, thoracoscopic surgery = thoracoscopy, temporary pacing = temporary pacemaker,
  fresh frozen plasma, cryoprecipitate, prothrombin complex concentrate, plasma exchange,
  peripherally inserted central catheter, central line = central venous catheter, chemotherapy, electroconvulsive therapy,
  radiotherapy = radiation therapy, transplant = transplantation, parenteral nutrition,
  noninvasive ventilation = non-invasive ventilation = bilevel positive airway pressure]

# Studies that give no single value.
studies: [
  echocardiogram = echocardiography, transesophageal echocardiogram = transesophageal echocardiography, electrocardiogram,
  electroencephalogram = electroencephalography, CT = computed tomography, MRI = magnetic resonance imaging = MR angiogram = MR angiography = magnetic resonance angiography,
  MRCP, PET,
  x-ray = radiograph = radiography, ultrasound = ultrasonography = sonogram = duplex, stress test, Holter = event monitor,
  mammogram, bone density scan, sleep study, culture, swab, cytology, basic metabolic panel = metabolic panel = renal function and electrolytes = electrolytes = chemistries
    = renal function = kidney function, liver function tests = liver function, blood count, pathology = histology = histopathology, urinalysis]

# What is measured again and again, so that a later value replaces an earlier one. The names of events add to these.
results: [
  albumin, alkaline phosphatase, ALT = SGPT = alanine aminotransferase, AST = SGOT = aspartate aminotransferase, ammonia,
  amylase, anion gap, bicarbonate, bilirubin, BNP = proBNP = natriuretic peptide, calcium, chloride, C-reactive protein,
  creatine kinase, creatinine, creatinine clearance, D-dimer, eGFR = GFR = glomerular filtration rate, ejection fraction, ESR,
  ferritin, fibrinogen, glucose = blood sugar = blood glucose, hematocrit, hemoglobin, INR, ketones, lactate = lactic acid,
  hemoglobin A1c = glycated hemoglobin, LDH, LDL, lipase, magnesium, pH, pCO2 = PaCO2,
  neutrophil count = neutrophils, pO2 = PaO2, phosphate = phosphorus, platelets = platelet count, potassium, procalcitonin,
  PTT = aPTT, QTc, sodium, triglycerides, troponin, TSH, urea nitrogen = urea, cortisol, weight = weighed = weighing,
  white cell count = white count = white blood cell count = white blood cells = leukocyte count, birth weight, NIHSS, GCS,
  blood pressure, heart rate = pulse, respiratory rate, temperature, pain score,
  oxygen saturation = saturation = saturating = desaturated]

drugs: [
  senna, macrogol, insulin, glargine = insulin glargine, lispro = insulin lispro, aspart = insulin aspart,
  detemir = insulin detemir, degludec = insulin degludec, NPH = insulin NPH = NPH insulin = isophane insulin,
  nicotine = nicotine patch = nicotine replacement = transdermal nicotine,
  ferrous sulfate = iron = ferrous fumarate = ferrous gluconate, lithium, melatonin, thiamine, folic acid = folate,
  magnesium sulfate, oxytocin = pitocin, carboprost = hemabate, methylergonovine = methergine,
  epinephrine, clavulanate = clavulanic acid, sulfa = sulfonamide = sulpha, latex, penicillin, salt tablets]
not_drugs: >
  luminal sulfate caps sits indicators antibodies antibody transaminases coban guaiac snares planum hana ivor armour angelica
  serotonin aldosterone transferrin prealbumin thyroglobulin cardiolipin paraprotein acth sulfur sunscreen ecstasy cocaine
  heroin marijuana cannabis caffeine ethanol amphetamines eyedrops contrast saline dextrose
salts: >
  acetate besylate bromide calcium carbonate chloride citrate ferrous fumarate hydrochloride magnesium maleate mesylate
  phosphate potassium sodium succinate sulfate tartrate zinc
# A word that no vocabulary has is a drug if it is ordered like one.
ordering: start started add added continue resume restart give
dose_units: mg mcg g micrograms units
often: daily nightly weekly every bedtime night
drug_endings: >
  afil alol asone azepam azolam azole azosin caine cillin coxib cycline dipine dronate floxacin formin gliflozin gliptin
  glitazone glutide ilol inib lukast mab micin mycin navir olol olone ovir oxetine parin penem platin pramine pril profen
  rubicin sartan semide setron statin taxel terol thiazide tidine triptan triptyline tropium xaban
condition_endings: algia emia iasis itis oma osis pathy penia plegia paresis thyroidism uria
procedure_endings: ectomy otomy ostomy oplasty oscopy ocentesis opexy orrhaphy
no_endings: april diagnosis prognosis anastomosis diploma aroma stoma empathy sympathy academia oklahoma anatomy sonoma

# A class of drugs, and how its members' names end or, with a hyphen after it, begin.
classes:
  antibiotic = antimicrobial: cillin mycin micin floxacin cycline penem cef- ceph- metronidazole trimethoprim nitrofurantoin
    linezolid aztreonam
  anticoagulant = anticoagulation = anticoagulated = blood thinner: xaban parin warfarin dabigatran fondaparinux
  direct oral anticoagulant: xaban dabigatran
  low molecular weight heparin: enoxaparin dalteparin tinzaparin
  antiplatelet: aspirin grel grelor
  steroid = corticosteroid = glucocorticoid: asone olone isone
  diuretic = diuresis = diuresed: semide thiazide tanide spironolactone metolazone indapamide thalidone
  thiazide: thiazide indapamide thalidone
  beta blocker = beta blockade: olol alol ilol
  ACE inhibitor: pril
  angiotensin receptor blocker: sartan
  calcium channel blocker: dipine diltiazem verapamil
  statin: vastatin
  proton pump inhibitor: prazole
  SGLT2 inhibitor: gliflozin
  NSAID = nonsteroidal anti-inflammatory = non-steroidal anti-inflammatory: profen coxib naproxen ketorolac diclofenac meloxicam
  opioid = opiate = narcotic: morphine codone morphone fentanyl codeine tramadol methadone buprenorphine
  analgesia = analgesic = painkiller: acetaminophen profen morphine codone morphone fentanyl codeine tramadol
  benzodiazepine: azepam azolam chlordiazepoxide
  vasopressor: epinephrine phenylephrine vasopressin dopamine
  bronchodilator: terol tropium
  antiemetic: setron metoclopramide prochlorperazine cyclizine
  antiviral: vir
  antifungal: conazole fungin amphotericin nystatin
  laxative = bowel regimen: senna macrogol docusate lactulose bisacodyl
  antidepressant: oxetine pramine triptyline sertraline citalopram faxine mirtazapine bupropion
  antipsychotic: apine peridol peridone aripiprazole
  anticonvulsant = antiepileptic = antiseizure: racetam phenytoin valproate lamotrigine carbamazepine lacosamide
  cephalosporin: cef- ceph-
  penicillin: cillin
  insulin: glargine lispro aspart detemir degludec nph

# A concept, and its kinds. A phrase that ends with another concept's name is a kind of it already.
kinds:
  congestive heart failure: [heart failure with reduced ejection fraction, heart failure with preserved ejection fraction]
  diabetes mellitus: [type 1 diabetes, type 2 diabetes, diabetic ketoacidosis]
  coronary artery disease: [myocardial infarction, unstable angina]
  acute coronary syndrome: [unstable angina, ST elevation myocardial infarction, non-ST elevation myocardial infarction]
  infection: [pneumonia, cellulitis, abscess, sepsis, bacteremia, osteomyelitis, pyelonephritis, meningitis, cholangitis]
  sepsis: [septic shock, urosepsis]
  confusion: [delirium, hepatic encephalopathy]
  infarct: [ischemic stroke]
  stent: [percutaneous coronary intervention]
  Staphylococcus: [Staphylococcus aureus, Staphylococcus epidermidis, methicillin-resistant Staphylococcus aureus,
    methicillin-sensitive Staphylococcus aureus]
  Streptococcus: [Streptococcus pneumoniae]
  Enterococcus: [Enterococcus faecalis, Enterococcus faecium]
