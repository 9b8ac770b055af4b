# Short forms of US and UK hospital notes, and what they stand for. Case and points don't matter, but spaces and slashes do.
always: {
  # Small words
  w: with, w/o: without, w/out: without, s/p: status post, h/o: history of, hx: history, r/o: rule out, c/o: complains of,
  c/f: concern for, c/w: consistent with, c/b: complicated by, d/t: due to, d/w: discussed with, p/w: presented with,
  f/u: follow up, bilat: bilateral, i/s/o: in the setting of, iso: in the setting of, e/o: evidence of,
  s/o: suggestive of, s/s: signs and symptoms, s/sx: signs and symptoms, w/u: workup, y/o: year old, y.o.: year old,
  yo: year old, yof: year old female, yom: year old male, approx: approximately, incr: increased,
  decr: decreased, neg: negative, pos: positive, poss: possible, prob: probable, rpt: repeat, pls: please, yest: yesterday,
  tmrw: tomorrow, wk: week, wks: weeks, yr: year, yrs: years, mos: months, mins: minutes, appt: appointment,
  dx: diagnosis, ddx: differential diagnosis, sx: symptoms, rx: treatment, mgmt: management, eval: evaluation,
  recs: recommendations, rec: recommend, cont: continue, "cont'd": continued, "d/c'd": discontinued, "dc'd": discontinued,
  d/ced: discontinued, dced: discontinued, d/cd: discontinued, tol: tolerating, indep: independent, amb: ambulated,
  amt: amount, wt: weight, ht: height, lt: left, rt: right, prox: proximal, sev: severe, pts: patients, abnl: abnormal,
  nl: normal, wnl: within normal limits, ppx: prophylaxis, preop: preoperative, postop: postoperative, pre-op: preoperative,
  post-op: postoperative, intraop: intraoperative, periop: perioperative, outpt: outpatient, inpt: inpatient,
  pta: prior to admission, o/n: overnight, pmh: past medical history, pmhx: past medical history, fh: family history, prev: previous, mtg: meeting,
  fhx: family history, meds: medications, med: medication, o/e: on examination, b/g: background of, a/w: associated with,
  "can't": can not, "won't": will not, "didn't": did not, "doesn't": does not, "don't": do not, "wasn't": was not,
  "weren't": were not, "isn't": is not, "aren't": are not, "hasn't": has not, "haven't": have not, "hadn't": had not,
  "couldn't": could not, "wouldn't": would not, "shouldn't": should not, didnt: did not, doesnt: does not, dont: do not,
  wasnt: was not, isnt: is not, hasnt: has not, havent: have not, couldnt: could not,

  # Denials in one word
  afebrile: no fever, afeb: no fever, apyrexial: no fever, asymptomatic: no symptoms, nontender: not tender,
  nondistended: not distended, ntnd: not tender and not distended, snt: soft and not tender, anicteric: no jaundice,
  nonsmoker: not a smoker, painless: no pain, uncomplicated: no complications, nkda: no known drug allergies,
  nka: no known allergies, ngtd: no growth to date, nwb: non weight bearing, nonweightbearing: non weight bearing,

  # Results to come
  not back: pending, not back yet: pending, not yet back: pending, in process: pending,
  not yet resulted: pending, not yet reported: pending, not yet available: pending, not yet finalized: pending,
  not been finalized: pending, not yet returned: pending, not resulted: pending,

  # How drugs are given
  po: by mouth, p.o.: by mouth, i.v.: intravenous, ivp: intravenous, ivpb: intravenous,
  sc: subcutaneous, sq: subcutaneous, subq: subcutaneous, subcut: subcutaneous, s/c: subcutaneous, sl: sublingual,
  inh: inhaled, neb: nebulizer, nebs: nebulizers, gtt: infusion, ivi: infusion, mdi: inhaler, tab: tablet, tabs: tablets,
  caps: capsules, prn: as needed, p.r.n.: as needed, qd: daily, q.d.: daily, qday: daily, bid: twice daily,
  b.i.d.: twice daily, bd: twice daily, tid: three times daily, t.i.d.: three times daily, tds: three times daily,
  qid: four times daily, q.i.d.: four times daily, qds: four times daily, qod: every other day, q.o.d.: every other day,
  qhs: at bedtime, q.h.s.: at bedtime, nocte: at night, mane: every morning, qam: every morning, qpm: every evening,
  qwk: weekly, qweek: weekly, tiw: three times a week, mwf: Monday Wednesday Friday, tidac: three times daily before meals,
  achs: before meals and at bedtime, npo: nothing by mouth, nbm: nothing by mouth, otc: over the counter,
  pca: patient controlled analgesia, csci: continuous subcutaneous infusion, tto: discharge medications,

  # Drugs and fluids
  abx: antibiotics, ivabx: intravenous antibiotics, apap: acetaminophen, hctz: hydrochlorothiazide, ntg: nitroglycerin,
  gtn: nitroglycerin, ismn: isosorbide mononitrate, kcl: potassium chloride, vanc: vancomycin, vanco: vancomycin,
  azithro: azithromycin, clinda: clindamycin, doxy: doxycycline, amox: amoxicillin, fluclox: flucloxacillin,
  clari: clarithromycin, gent: gentamicin, mero: meropenem, dapto: daptomycin, pip-tazo: piperacillin-tazobactam,
  pip/tazo: piperacillin-tazobactam, pip-taz: piperacillin-tazobactam, taz: piperacillin-tazobactam,
  amox-clav: amoxicillin-clavulanate, amox/clav: amoxicillin-clavulanate, co-amox: co-amoxiclav,
  tmp-smx: trimethoprim-sulfamethoxazole, tmp/smx: trimethoprim-sulfamethoxazole, pcn: penicillin, amio: amiodarone,
  dilt: diltiazem, metop: metoprolol, atorva: atorvastatin, spiro: spironolactone, pred: prednisone,
  methylpred: methylprednisolone, dex: dexamethasone, norepi: norepinephrine, norad: norepinephrine, mso4: morphine,
  mgso4: magnesium sulfate, feso4: ferrous sulfate, mtx: methotrexate, mmf: mycophenolate, hcq: hydroxychloroquine,
  tacro: tacrolimus, txa: tranexamic acid, tpa: alteplase, tnk: tenecteplase, nac: acetylcysteine, vit: vitamin,
  ufh: heparin, sqh: subcutaneous heparin, lmwh: low molecular weight heparin, doac: direct oral anticoagulant,
  noac: direct oral anticoagulant, dapt: dual antiplatelet therapy, acei: ACE inhibitor, ace-i: ACE inhibitor,
  arb: angiotensin receptor blocker, ccb: calcium channel blocker, ppi: proton pump inhibitor, sglt2i: SGLT2 inhibitor,
  gdmt: guideline directed medical therapy, vriii: intravenous insulin infusion,
  friii: intravenous insulin infusion, ivig: intravenous immunoglobulin, g-csf: filgrastim, gcsf: filgrastim,
  ivf: intravenous fluids, ivt: intravenous fluids, mivf: intravenous fluids, ns: normal saline, lr: lactated Ringer's,
  hts: hypertonic saline, prbc: packed red blood cells, prbcs: packed red blood cells, rbc: red blood cells,
  rbcs: red blood cells, ffp: fresh frozen plasma, pcc: prothrombin complex concentrate,
  4f-pcc: prothrombin complex concentrate, tpn: parenteral nutrition, chemo: chemotherapy, xrt: radiotherapy,
  nrt: nicotine replacement therapy, ocp: oral contraceptive, hrt: hormone replacement therapy, etoh: alcohol,
  pressors: vasopressors, pressor: vasopressor, benzo: benzodiazepine, benzos: benzodiazepines,

  # Heart and vessels
  aaa: abdominal aortic aneurysm, acs: acute coronary syndrome, af: atrial fibrillation, afib: atrial fibrillation,
  a-fib: atrial fibrillation, paf: paroxysmal atrial fibrillation, aflutter: atrial flutter, rvr: rapid ventricular response,
  adhf: acute decompensated heart failure, chf: congestive heart failure, ccf: congestive heart failure, hf: heart failure,
  hfref: heart failure with reduced ejection fraction, hfpef: heart failure with preserved ejection fraction,
  hfmref: heart failure with mildly reduced ejection fraction, cad: coronary artery disease, ihd: ischemic heart disease,
  3vd: three vessel disease, mi: myocardial infarction, stemi: ST elevation myocardial infarction,
  nstemi: non-ST elevation myocardial infarction, cabg: coronary artery bypass grafting, cpb: cardiopulmonary bypass,
  pci: percutaneous coronary intervention, ppci: primary percutaneous coronary intervention, des: drug eluting stent,
  lhc: left heart catheterization, rhc: right heart catheterization, lad: left anterior descending,
  rca: right coronary artery, lcx: left circumflex, lm: left main, lima: left internal mammary artery,
  svg: saphenous vein graft, avr: aortic valve replacement, mvr: mitral valve replacement,
  tavr: transcatheter aortic valve replacement, tavi: transcatheter aortic valve replacement, ppm: permanent pacemaker,
  aicd: implantable cardioverter defibrillator, dccv: electrical cardioversion, chb: complete heart block,
  avb: atrioventricular block, lbbb: left bundle branch block, rbbb: right bundle branch block, nsr: normal sinus rhythm,
  svt: supraventricular tachycardia, vt: ventricular tachycardia, vf: ventricular fibrillation,
  nsvt: nonsustained ventricular tachycardia, pvc: premature ventricular contraction, tachy: tachycardia,
  brady: bradycardia, ef: ejection fraction, lvef: left ventricular ejection fraction, lv: left ventricular,
  rv: right ventricular, lvh: left ventricular hypertrophy, lvsd: left ventricular systolic dysfunction,
  cmy: cardiomyopathy, rwma: regional wall motion abnormality, wma: wall motion abnormality, htn: hypertension, hld: hyperlipidemia,
  pvd: peripheral vascular disease, dvt: deep vein thrombosis, vte: venous thromboembolism, ivc: inferior vena cava,
  jvp: jugular venous pressure, jvd: jugular venous distension, pnd: paroxysmal nocturnal dyspnea, cp: chest pain,
  rrr: regular rate and rhythm, pfo: patent foramen ovale, asd: atrial septal defect, vsd: ventricular septal defect,
  iabp: intra-aortic balloon pump, rosc: return of spontaneous circulation, cpr: cardiopulmonary resuscitation,
  tele: telemetry, abi: ankle brachial index, abpi: ankle brachial index,

  # Lungs
  copd: chronic obstructive pulmonary disease, aecopd: exacerbation of chronic obstructive pulmonary disease,
  iecopd: infective exacerbation of chronic obstructive pulmonary disease, pna: pneumonia,
  hap: hospital acquired pneumonia, vap: ventilator associated pneumonia, lrti: lower respiratory tract infection,
  uri: upper respiratory infection, urti: upper respiratory infection, ards: acute respiratory distress syndrome,
  ahrf: acute hypoxic respiratory failure, t1rf: type 1 respiratory failure, t2rf: type 2 respiratory failure,
  ild: interstitial lung disease, osa: obstructive sleep apnea, ptx: pneumothorax, tb: tuberculosis, flu: influenza,
  rsv: respiratory syncytial virus, sob: shortness of breath, soboe: shortness of breath on exertion,
  doe: dyspnea on exertion, wob: work of breathing, resp: respiratory, pulm: pulmonary, creps: crackles,
  ctab: clear to auscultation bilaterally, o2: oxygen, spo2: oxygen saturation, sao2: oxygen saturation,
  sats: oxygen saturation, desat: desaturation, nc: nasal cannula, hfnc: high flow nasal cannula,
  hfno: high flow nasal oxygen, nrb: nonrebreather mask, niv: noninvasive ventilation, nippv: noninvasive ventilation,
  bipap: bilevel positive airway pressure, cpap: continuous positive airway pressure, ltot: long term oxygen therapy,
  vent: ventilator, ett: endotracheal tube, trach: tracheostomy, sbt: spontaneous breathing trial, bronch: bronchoscopy,
  bal: bronchoalveolar lavage, pft: pulmonary function test, pfts: pulmonary function tests, rul: right upper lobe,
  rml: right middle lobe, rll: right lower lobe, lul: left upper lobe, lll: left lower lobe, ruz: right upper zone,
  rmz: right mid zone, rlz: right lower zone, luz: left upper zone, lmz: left mid zone, llz: left lower zone,
  nsclc: non-small cell lung cancer, sclc: small cell lung cancer, ppd: packs per day, pk: pack,

  # Gut, liver and kidneys
  abd: abdominal, abdo: abdominal, gi: gastrointestinal, gib: gastrointestinal bleeding,
  ugib: upper gastrointestinal bleeding, lgib: lower gastrointestinal bleeding, brbpr: rectal bleeding,
  gerd: gastroesophageal reflux disease, gord: gastroesophageal reflux disease, pud: peptic ulcer disease,
  ibd: inflammatory bowel disease, ibs: irritable bowel syndrome, sbo: small bowel obstruction,
  lbo: large bowel obstruction, egd: upper endoscopy, ogd: upper endoscopy, cbd: common bile duct, gb: gallbladder,
  chole: cholecystectomy, appy: appendectomy, ex-lap: exploratory laparotomy, hcc: hepatocellular carcinoma,
  hrs-aki: hepatorenal syndrome, hcv: hepatitis C, hbv: hepatitis B, lvp: large volume paracentesis, evl: variceal banding,
  n/v: nausea and vomiting, n&v: nausea and vomiting, n/v/d: nausea and vomiting and diarrhea, d&v: diarrhea and vomiting,
  ngt: nasogastric tube, e+d: eating and drinking, e&d: eating and drinking, bno: bowels not open,
  ruq: right upper quadrant, rlq: right lower quadrant, luq: left upper quadrant, llq: left lower quadrant,
  rif: right iliac fossa, lif: left iliac fossa, cdi: Clostridioides difficile infection, cdiff: Clostridioides difficile,
  aki: acute kidney injury, arf: acute kidney injury, atn: acute tubular necrosis, ckd: chronic kidney disease,
  esrd: end stage kidney disease, eskd: end stage kidney disease, crrt: continuous renal replacement therapy,
  cvvh: continuous renal replacement therapy, uti: urinary tract infection, pyelo: pyelonephritis,
  bph: benign prostatic hyperplasia, uop: urine output, uo: urine output, twoc: trial without catheter,
  pvr: post void residual, turp: transurethral resection of the prostate, rcc: renal cell carcinoma,

  # Nerves and mind
  cva: stroke, tia: transient ischemic attack, sah: subarachnoid hemorrhage, sdh: subdural hematoma,
  ich: intracerebral hemorrhage, ivh: intraventricular hemorrhage, tbi: traumatic brain injury, mca: middle cerebral artery,
  aca: anterior cerebral artery, ica: internal carotid artery, pcom: posterior communicating artery,
  pcomm: posterior communicating artery, acom: anterior communicating artery, acomm: anterior communicating artery,
  lvo: large vessel occlusion, evd: external ventricular drain, icp: intracranial pressure, tcd: transcranial Doppler,
  tcds: transcranial Dopplers, csf: cerebrospinal fluid, lp: lumbar puncture, ams: altered mental status,
  loc: loss of consciousness, ha: headache, sz: seizure, gtc: generalized tonic clonic, a&o: alert and oriented,
  a+o: alert and oriented, neuro: neurological, psych: psychiatry, mdd: major depressive disorder,
  ptsd: post traumatic stress disorder, aud: alcohol use disorder, oud: opioid use disorder, ivdu: injection drug use,
  ect: electroconvulsive therapy, cbt: cognitive behavioral therapy, avh: auditory and visual hallucinations,

  # Glands, blood, bones and birth
  dm: diabetes, dm1: type 1 diabetes, dm2: type 2 diabetes, t1dm: type 1 diabetes, t2dm: type 2 diabetes,
  t1d: type 1 diabetes, t2d: type 2 diabetes, dmii: type 2 diabetes, iddm: insulin dependent diabetes,
  niddm: non-insulin dependent diabetes, gdm: gestational diabetes, dka: diabetic ketoacidosis,
  hhs: hyperosmolar hyperglycemic state, siadh: syndrome of inappropriate antidiuretic hormone secretion,
  dfu: diabetic foot ulcer, ida: iron deficiency anemia, dic: disseminated intravascular coagulation,
  itp: immune thrombocytopenia, aml: acute myeloid leukemia, cml: chronic myeloid leukemia,
  cll: chronic lymphocytic leukemia, dlbcl: diffuse large B cell lymphoma, mds: myelodysplastic syndrome, mets: metastases,
  sle: systemic lupus erythematosus, osteo: osteomyelitis, fx: fracture, nof: neck of femur,
  orif: open reduction and internal fixation, thr: total hip replacement, tha: total hip replacement,
  tkr: total knee replacement, tka: total knee replacement, dhs: dynamic hip screw, bka: below knee amputation,
  i&d: incision and drainage, wbat: weight bearing as tolerated, fwb: full weight bearing, pwb: partial weight bearing,
  rom: range of motion, rle: right lower extremity, lle: left lower extremity, rue: right upper extremity,
  lue: left upper extremity, ble: bilateral lower extremities, ebl: estimated blood loss, pod: postoperative day,
  lscs: cesarean section, c-section: cesarean section, svd: spontaneous vaginal delivery, iol: induction of labor,
  pph: postpartum hemorrhage, pprom: preterm premature rupture of membranes, gbs: group B Streptococcus,
  staph: Staphylococcus, strep: Streptococcus, mrsa: methicillin-resistant Staphylococcus aureus,
  mssa: methicillin-sensitive Staphylococcus aureus, vre: vancomycin-resistant Enterococcus, gnr: gram negative rods,
  gnrs: gram negative rods, gpc: gram positive cocci, cmv: cytomegalovirus, hsv: herpes simplex virus,

  # Birth and childhood
  ltcs: low transverse cesarean section, pltcs: primary low transverse cesarean section, emcs: emergency cesarean section,
  elcs: elective cesarean section, rltcs: repeat low transverse cesarean section, c/s: cesarean section,
  nsvd: normal spontaneous vaginal delivery, vbac: vaginal birth after cesarean, arom: artificial rupture of membranes,
  srom: spontaneous rupture of membranes, prom: premature rupture of membranes, fht: fetal heart tracing,
  fhr: fetal heart rate, nrfht: nonreassuring fetal heart tracing, ctg: fetal heart tracing, pec: preeclampsia,
  pree: preeclampsia, ghtn: gestational hypertension, chtn: chronic hypertension, iugr: fetal growth restriction,
  fgr: fetal growth restriction, qbl: blood loss, pnv: prenatal vitamin, iud: intrauterine device, l&d: labor and delivery,
  ogtt: glucose tolerance test, mmr: measles mumps rubella, bw: birth weight,
  ttn: transient tachypnea of the newborn, rds: respiratory distress syndrome, nec: necrotizing enterocolitis,
  ftt: failure to thrive, aom: acute otitis media, ebm: expressed breast milk, imms: immunizations, utd: up to date,

  # Surgery, cancer and the rest
  cea: carotid endarterectomy, evar: endovascular aneurysm repair, evt: thrombectomy,
  tah: total abdominal hysterectomy, bso: bilateral salpingo-oophorectomy, lar: low anterior resection,
  vats: video assisted thoracoscopic surgery, turbt: transurethral resection of bladder tumor, eua: examination under anesthesia,
  mua: manipulation under anesthesia, imn: intramedullary nail, hemi: hemiarthroplasty, acdf: anterior cervical discectomy and fusion,
  npwt: negative pressure wound therapy, ponv: postoperative nausea and vomiting, geta: general anesthesia,
  ttwb: toe touch weight bearing, nvi: neurovascularly intact, c/d/i: clean dry and intact, fww: walker, wzf: walking frame,
  cld: clear liquid diet, adat: advance diet as tolerated, nj: nasojejunal, ons: oral nutritional supplements,
  scc: squamous cell carcinoma, crc: colorectal cancer, adenoca: adenocarcinoma, tls: tumor lysis syndrome,
  gvhd: graft versus host disease, bmt: bone marrow transplant, hsct: stem cell transplant, bmbx: bone marrow biopsy,
  mscc: metastatic spinal cord compression, sbrt: stereotactic radiotherapy, voc: vaso-occlusive crisis,
  ddkt: deceased donor kidney transplant, rrt: renal replacement therapy, ain: acute interstitial nephritis,
  mash: steatohepatitis, nash: steatohepatitis, ald: alcohol related liver disease, arld: alcohol related liver disease,
  ssti: skin and soft tissue infection, pjp: Pneumocystis pneumonia, cauti: catheter associated urinary tract infection,
  utox: urine toxicology, uds: urine drug screen, thc: cannabis, bpad: bipolar disorder,
  ocd: obsessive compulsive disorder, mse: mental state examination, cmht: community mental health team,
  iop: intensive outpatient program, php: partial hospitalization program, eps: extrapyramidal symptoms,
  gastro: gastroenterology, nsurg: neurosurgery, uro: urology, pall: palliative, geri: geriatrics,
  pmn: neutrophils, pmns: neutrophils, polys: neutrophils, ihc: immunostain, li: lithium, mag: magnesium, hrly: hourly,
  tox: toxicology, vax: vaccination, irreg: irregular, susp: suspected, wkly: weekly, tachypneic: tachypnea,

  # Tests
  bp: blood pressure, sbp/dbp: blood pressure, rr: respiratory rate, temp: temperature, tmax: maximum temperature,
  cbc: blood count, fbc: blood count, bmp: basic metabolic panel, cmp: comprehensive metabolic panel,
  u&e: renal function and electrolytes, u&es: renal function and electrolytes, u+e: renal function and electrolytes,
  lytes: electrolytes, lft: liver function tests, lfts: liver function tests, tft: thyroid function tests,
  tfts: thyroid function tests, coags: coagulation tests, abg: arterial blood gas, vbg: venous blood gas, ua: urinalysis,
  msu: urine culture, ucx: urine culture, bcx: blood cultures, bcs: blood cultures, cx: culture, cxs: cultures,
  bx: biopsy, rvp: respiratory viral panel, hb: hemoglobin, hgb: hemoglobin, hct: hematocrit,
  wbc: white cell count, wcc: white cell count, anc: neutrophil count, neuts: neutrophils, plt: platelets, plts: platelets,
  na: sodium, cl: chloride, hco3: bicarbonate, bicarb: bicarbonate, phos: phosphate, po4: phosphate,
  cr: creatinine, creat: creatinine, scr: creatinine, crcl: creatinine clearance, bun: urea nitrogen, urean: urea nitrogen,
  ur: urea, glu: glucose, gluc: glucose, bg: glucose, cbg: glucose, fsbg: glucose, a1c: hemoglobin A1c,
  hba1c: hemoglobin A1c, hemoglobin a1c: hemoglobin A1c, haemoglobin a1c: hemoglobin A1c,
  hgba1c: hemoglobin A1c, angap: anion gap, bili: bilirubin, tbili: bilirubin, totbili: bilirubin,
  alb: albumin, alp: alkaline phosphatase, alkphos: alkaline phosphatase, trop: troponin, tropt: troponin, tropi: troponin, hstn: troponin, hstnt: troponin, hstni: troponin,
  ctnt: troponin, ctni: troponin, trops: troponins, tnt: troponin,
  tni: troponin, crp: C-reactive protein, procal: procalcitonin, ck: creatine kinase, cpk: creatine kinase,
  afp: alpha-fetoprotein, a1at: alpha-1 antitrypsin, psa: prostate specific antigen, osm: osmolality, osms: osmolalities,
  ecg: electrocardiogram, ekg: electrocardiogram, eeg: electroencephalogram, echo: echocardiogram,
  tte: transthoracic echocardiogram, tee: transesophageal echocardiogram, cxr: chest x-ray, axr: abdominal x-ray,
  kub: abdominal x-ray, xray: x-ray, uss: ultrasound, usg: ultrasound, u/s: ultrasound, cta: CT angiogram,
  ctpa: CT pulmonary angiogram, cth: CT head, nchct: CT head, ctap: CT abdomen and pelvis, mra: MR angiogram,
  dexa: bone density scan, dxa: bone density scan, histo: histology, micro: microbiology,

  # Places, people and decisions
  ed: emergency department, a&e: emergency department, icu: intensive care unit, itu: intensive care unit,
  micu: medical intensive care unit, sicu: surgical intensive care unit, picu: pediatric intensive care unit,
  nicu: neonatal intensive care unit, ccu: coronary care unit, hdu: high dependency unit, pacu: recovery room,
  osh: outside hospital, snf: skilled nursing facility, ltach: long term acute care hospital, rehab: rehabilitation,
  opd: outpatient clinic, opa: outpatient appointment, opat: outpatient intravenous antibiotic therapy,
  biba: brought in by ambulance, pcp: primary care physician, gp: general practitioner, vna: visiting nurse, rn: nurse,
  ot: occupational therapy, pt/ot: physical therapy and occupational therapy, physio: physiotherapy, slp: speech therapy,
  slt: speech therapy, sw: social work, mdt: multidisciplinary team, ortho: orthopedics,
  onc: oncology, heme: hematology, nsgy: neurosurgery, rads: radiology, rheum: rheumatology, derm: dermatology,
  adl: activities of daily living, adls: activities of daily living, oob: out of bed, mffd: medically fit for discharge,
  dispo: disposition, goc: goals of care, hcp: health care proxy, nok: next of kin, dnr: do not resuscitate,
  dnar: do not resuscitate, dnacpr: do not resuscitate, dni: do not intubate, cmo: comfort measures only,
  picc: peripherally inserted central catheter, cvc: central line, cvl: central line, mvc: motor vehicle collision,
  alf: assisted living facility, bib: brought in by, ste: ST elevation, r/v: review, c-scope: colonoscopy,
  mc&s: culture, c&s: culture, foley: urinary catheter, mva: motor vehicle collision, rtc: return to clinic}

# Short forms with several meanings, or that are also words. The first meaning with a clue within six words is taken,
# and one with no clues always fits; if none fits, the form stays as it is. Besides words, a clue can be CAPITALS (it is
# in capitals, and its neighbours are not), NUMBER- (a number or a dose comes before it), END (likewise, and it ends the
# item), AGE (it follows the number that opens its sentence), UNIT (as the L of 5 IU/L), or -NUMBER (a number comes after it).
dose_units: mg mcg g ml units unit puff puffs tab tabs
by_context:
  "2/2": {"": bottles sets on from through thru until since by dose, secondary to: ""}
  ac: {before meals: hs insulin lispro, anticoagulation: hold held resume af afib dvt pe bleed bleeding}
  ag: {anion gap: -NUMBER closed, antigen: ""}
  as: {aortic stenosis: CAPITALS}
  asa: {"": class grade score ii iii, aspirin: ""}
  avf: {"": ii iii ecg ekg leads, arteriovenous fistula: ""}
  b/l: {baseline: -NUMBER cr creat creatinine hb hgb, bilateral: ""}
  bc: {blood cultures: growth ng ngtd sent taken grew neg pos negative positive pending}
  def: {deficiency: iron b12 folate vit vitamin}
  ga: {gestational age: weeks wk wks, general anesthesia: under}
  bm: {glucose: -NUMBER mmol, bowel movement: ""}
  bs: {bowel sounds: abd abdomen soft hypo active, breath sounds: base bases lungs clear decreased, glucose: -NUMBER}
  ca: {"": 125 19, calcium: -NUMBER k mg repleted corrected, cancer: lung breast colon prostate bowel ovarian pancreatic bladder gastric}
  cap: {capsule: NUMBER-, community acquired pneumonia: CAPITALS possible severe treat treated}
  cards: {cardiology: consult consulted per clinic appt recs}
  cath: {catheter: foley urinary straight dialysis, catheterization: ""}
  ctx: {contractions: labor labour toco cervix, ceftriaxone: ""}
  d/c: {discharge: home at before on after for upon to rehab planning summary meds day snf, discontinue: ""}
  dc: {"": washington cardioversion shock, discharge: home at before on after for upon to rehab planning summary meds day snf,
    discontinue: ""}
  d: {days: NUMBER-}
  endo: {endoscopy: egd scope bleed, endocrinology: ""}
  er: {extended release: mg tablet, "": pr her2, emergency department: CAPITALS}
  f: {year old female: AGE, "": t temp temperature tmax fever, female: NUMBER-}
  fs: {glucose: -NUMBER}
  hd: {hospital day: -NUMBER, hemodynamically: stable unstable, hemodialysis: ""}
  he: {hepatic encephalopathy: CAPITALS}
  hr: {heart rate: -NUMBER, hour: NUMBER- per ml mg mcg units}
  hrs: {hepatorenal syndrome: aki albumin cirrhosis prerenal terlipressin, hours: ""}
  hs: {"": tnt tni trop troponin crp, heart sounds: normal murmur, at bedtime: ""}
  icd: {"": code codes, implantable cardioverter defibrillator: ""}
  id: {infectious diseases: CAPITALS}
  im: {intramuscular: NUMBER- injection}
  ip: {inpatient: CAPITALS}
  ir: {immediate release: mg tablet, interventional radiology: ""}
  iv: {"": grade stage class type, intravenous: ""}
  k: {"": vitamin vit, potassium: ""}
  l: {"": NUMBER- UNIT, left: ""}
  lap: {laparoscopic: chole appy cholecystectomy appendectomy appendicectomy colectomy converted}
  le: {leukocyte esterase: ua nitrite nitrites, lower extremity: CAPITALS}
  levo: {norepinephrine: gtt map wean weaned mcg pressor pressors, levofloxacin: po iv od daily abx}
  m: {year old male: AGE, "": walked mobilised mobilized metres frame stick, male: yo year old hx pmh w with presenting presents}
  mg: {"": NUMBER- dose, magnesium: -NUMBER repleted}
  mod: {moderate: ""}
  mr: {mitral regurgitation: trace trivial mild moderate mod severe echo tte lvef ef tr}
  ms: {"": NUMBER- contin, mitral stenosis: valve echo tte, mental status: altered baseline, multiple sclerosis: relapsing flare}
  nad: {no abnormality detected: dip urine ecg cxr, no acute distress: ""}
  neo: {phenylephrine: gtt wean weaned map sbp propofol mcg}
  ng: {"": NUMBER-, no growth: bc bcs bcx cx culture cultures, nasogastric: tube feed feeds feeding via}
  oa: {room air: NUMBER-, osteoarthritis: ""}
  od: {overdose: intentional paracetamol mixed staggered, right eye: os ou drop drops, once daily: ""}
  om: {every morning: NUMBER-, obtuse marginal: svg lad lcx graft, osteomyelitis: mri bone foot}
  "on": {at night: END}
  op: {operative: note, opening pressure: -NUMBER, outpatient: CAPITALS}
  or: {operating room: CAPITALS}
  os: {left eye: drop drops eye od ou}
  ou: {both eyes: drop drops eye od os}
  pad: {peripheral vascular disease: CAPITALS}
  path: {pathology: pending final surgical biopsy margin margins showed}
  pda: {posterior descending artery: svg rca lad graft, patent ductus arteriosus: murmur neonate preterm}
  pe: {pulmonary embolism: ""}
  pit: {oxytocin: labor atony pph iol induction augmentation balloon gtt started}
  pr: {"": interval qrs er her2, rectal: bleed bleeding exam NUMBER-}
  pt: {prothrombin time: inr ptt, physical therapy: eval cleared recommends recommended consult home outpatient,
    patient: ""}
  r: {right: ""}
  ra: {rheumatoid arthritis: pmh pmhx hx mtx methotrexate seropositive, room air: NUMBER- sat sats spo2 on to,
    right atrium: rv dilated pressure}
  sat: {oxygen saturation: -NUMBER o2 goal ra}
  sbp: {systolic blood pressure: -NUMBER goal, spontaneous bacterial peritonitis: ""}
  si: {suicidal ideation: CAPITALS}
  sr: {extended release: mg tablet, sinus rhythm: ""}
  ssi: {surgical site infection: wound incision superficial deep pus purulent, sliding scale insulin: ""}
  t: {"": troponin trop, temperature: -NUMBER}
  toe: {transesophageal echocardiogram: CAPITALS}
  tr: {tricuspid regurgitation: trace trivial mild moderate mod severe}
  tx: {transferred: from, transplant: kidney renal liver, treatment: ""}
  vs: {vital signs: CAPITALS, versus: ""}
  u: {units: NUMBER-}
  us: {ultrasound: ruq renal abdominal abd pelvic doppler duplex liver guided}
  xl: {extended release: mg tablet}
  xr: {extended release: mg g tablet, x-ray: ""}

# Short forms that end in a number. \1 stands for it.
patterns:
  'q(\d+)(?:h|hr|hrs|hours?)': every \1 hours
  'q(4|6|8|12|24)': every \1 hours
  'q(\d+)d': every \1 days
  'q(\d+)(?:w|wk|wks)': every \1 weeks
  'x(\d+)': x \1
  'x(\d+)d': for \1 days
  'x(\d+)(?:w|wk|wks)': for \1 weeks
  'pod(\d+)': postoperative day \1
  'hd(\d+)': hospital day \1
  'ckd(\d)([ab]?)': chronic kidney disease stage \1\2
  't(3[4-9]|4[01]|9[5-9]|10[0-6])': temperature \1
