# Drugs and diagnoses that their endings don't give away. The brands in synonyms.yaml, and what they stand for, count too.
drugs: >
  acetazolamide acyclovir adenosine albumin allopurinol amantadine amikacin amphotericin aspirin atropine azathioprine
  aztreonam baclofen benzonatate budesonide buprenorphine buspirone calcitriol carbidopa chlorthalidone clonidine
  clozapine codeine colchicine cyclophosphamide cyclosporine dapsone desmopressin dicyclomine dobutamine dopamine
  epinephrine erythropoietin estradiol estrogen fenofibrate fentanyl finasteride gemfibrozil glimepiride glucagon
  glyburide guaifenesin heparin hydralazine hydrochlorothiazide hydroxychloroquine hydroxyurea hydroxyzine insulin
  isoniazid ketamine lactulose levodopa lithium loperamide mannitol meclizine melatonin meloxicam memantine mesalamine
  methadone methimazole methotrexate methylphenidate metolazone midodrine milrinone morphine mycophenolate niacin
  nitrofurantoin nitroglycerin nystatin octreotide oxybutynin phenobarbital phenylephrine prasugrel progesterone
  protamine rifampin rifaximin ropinirole senna sevelamer sucralfate tamoxifen testosterone theophylline thiamine
  ticagrelor tizanidine torsemide trazodone triamterene vasopressin verapamil advair symbicort combivent adderall ritalin
  premarin darvocet tricor namenda detrol buspar mucinex nasonex macrobid

drug_endings: >
  afil alol asone azepam azolam azole azosin caine cillin coxib cycline dipine dronate floxacin formin gliflozin gliptin
  glitazone glutide ilol inib lukast mab micin mycin navir olol olone ovir oxetine parin penem platin pramine pril profen
  rubicin sartan semide setron statin taxel terol thiazide tidine triptan triptyline tropium xaban
drug_beginnings: cef ceph

diagnoses: >
  abscess adenopathy alzheimer aneurysm angina anorexia anxiety aphasia apnea arrest arrhythmia ascites aspiration asthma
  ataxia atelectasis autism bipolar bleeding bradycardia bronchiectasis cancer cataract cardiomegaly clot colic
  concussion constipation consolidation contusion cough covid crohn cyst dehydration delirium dementia depression diabetes
  diarrhea dislocation dissection dizziness dysphagia dysplasia dyspnea dysuria eczema edema effusion embolism embolus
  emphysema epilepsy failure fatigue fever fibrillation fibroid fistula flutter fracture gallstones gangrene goiter gout
  headache hemorrhage hemorrhoids hemoptysis hernia herniation herpes hiv hydrocephalus hyperplasia hypertension
  hypertrophy hypotension hypoxia ileus incontinence infarct infarction infection influenza insomnia insufficiency
  jaundice laceration lupus malaria malignancy malnutrition metastasis migraine mrsa murmur nausea neoplasm obesity
  obstruction osteopenia palpitations pancytopenia parkinson perforation pneumonia pneumothorax hemothorax polyp
  preeclampsia prolapse rash reflux regurgitation schizophrenia sciatica seizure sepsis shingles shock sprain stricture
  stroke syncope tachycardia tamponade thrombus tremor tuberculosis tumor ulcer varices vertigo vomiting wheezing
  acinetobacter aspergillus candida citrobacter clostridium clostridioides enterobacter enterococcus haemophilus klebsiella
  legionella listeria mssa mycoplasma proteus pseudomonas salmonella serratia staphylococcus streptococcus vre
diagnosis_endings: algia emia iasis itis oma osis pathy penia plegia thyroidism uria
not_diagnoses: diagnosis prognosis anastomosis diploma aroma stoma empathy sympathy academia oklahoma

# Different words for one thing, which no flag tells apart.
alike:
  - hypertension high elevated blood pressure
  - hypotension low blood pressure
  - myocardial infarction infarct heart attack
  - stroke cerebrovascular accident infarct
  - cancer carcinoma malignancy tumor neoplasm mass adenocarcinoma
  - edema swelling
  - hemorrhage bleeding
  - thrombosis thrombus clot
  - embolism embolus emboli
  - hyperlipidemia dyslipidemia hypercholesterolemia high cholesterol
  - syncope fainting
  - seizure convulsion epilepsy
  - fracture broken
  - failure insufficiency injury dysfunction
  - stenosis narrowing
  - nephrolithiasis cholelithiasis gallstones stones calculi
  - arthritis osteoarthritis
  - fatigue tiredness
  - metastasis metastases metastatic
  - staphylococcus staph aureus mrsa mssa
  - streptococcus strep
  - enterococcus vre
  - clostridium clostridioides
  - candida candidiasis yeast

# Nearly the same word, or the same in most of what it stands for, but never one for another.
confusable: [stemi nstemi, mrsa mssa, hfref hfpef hfmref, dka hhs, svt vt nsvt, iddm niddm, t1dm t2dm, aml cml cll]

# What is measured again and again, so that a later value replaces an earlier one. Drugs and `events` add to these.
results: [albumin, alkaline phosphatase, alt, ammonia, amylase, anion gap, ast, bicarbonate, bilirubin, blood sugar, bnp,
  bun, calcium, chloride, creatinine, crp, ejection fraction, esr, ferritin, glucose, hematocrit, hemoglobin,
  hemoglobin a1c, a1c, inr, lactate, lipase, magnesium, phosphate, phosphorus, platelets, potassium, ptt, sodium,
  troponin, tsh, wbc, white count, weight]
vital_signs: [blood pressure, heart rate, respiratory rate, temperature, oxygen saturation, pain score]

# Words that may stand between what is measured and its value.
filler: >
  level levels value values count total serum whole result results dose doses dosage rose risen fell fallen dropped
  increased decreased reduced improved raised lowered changed trended trending peaked remained remains measured came
  returned back stable normal elevated high low approximately around currently today admission discharge initially
  repeat recheck rechecked latest last recent final current titrated uptitrated continued started po oral orally iv
  tablet tablets tab tabs capsule er xl sr hcl hydrochloride tartrate succinate sulfate besylate morning time ct
  mouth sig take needed prn
present: currently current now today discharge discharged latest remains presently final recent continues
past: >
  admission admitted initially initial previously previous prior peak peaked nadir baseline originally formerly
  presentation arrival ago preoperative preoperatively yesterday goal target
past_tense: was were had showed revealed received gave given rose fell dropped peaked measured underwent

# One for the other, in a sentence that is otherwise the same, changes its meaning.
opposites: [increased decreased, increase decrease, increasing decreasing, improved worsened, improving worsening,
  better worse, high low, higher lower, upper lower, elevated decreased, elevated low, elevated normal, acute chronic,
  benign malignant, mild severe, anterior posterior, proximal distal, medial lateral, superior inferior,
  started stopped, continued discontinued, continue stop, continue discontinue, male female, systolic diastolic,
  sensitive resistant, susceptible resistant, reduced preserved, ischemic hemorrhagic]
