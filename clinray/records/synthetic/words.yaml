# Blanks that are drawn once for a patient, and once for an admission. Any other is drawn each time that it is written.
particulars: [allergen, reaction, ailment, operation, household, occupation, inherited, relative]
of the admission: [side, access, blemish, limb, millimeters]

# Each is a list of templates, or `ranges` of whole numbers, end-exclusive, and the `form` that they are written in.
blanks:
  accession: {ranges: [[10000, 100000]]}
  carbon_dioxide: {ranges: [[38, 66]]}
  centimeters: {ranges: [[2, 5], [0, 10]], form: "{}.{}"}
  clock: {ranges: [[0, 24], [0, 60]], form: "{:02}:{:02}"}
  count: {ranges: [[1, 10000]]}
  days: {ranges: [[2, 8]]}
  glucose: {ranges: [[84, 190]]}
  grams: {ranges: [[1300, 2400]]}
  liters: {ranges: [[2, 5]]}
  millimeters: {ranges: [[9, 32]]}
  minutes: {ranges: [[35, 95]]}
  oxygen: {ranges: [[58, 110]]}
  ph: {ranges: [[18, 39]]}
  pounds: {ranges: [[6, 18]]}
  pr: {ranges: [[130, 200, 2]]}
  qrs: {ranges: [[76, 110, 2]]}
  qtc: {ranges: [[390, 470]]}
  volume: {ranges: [[400, 2000]]}
  weeks: {ranges: [[2, 9]]}
  years: {ranges: [[2, 16]]}
  side: [left, right]
  access: [<left|right> <forearm|wrist|hand|antecubital fossa>]
  limb: [<left|right> <shin|elbow|knee|shoulder|ankle|thigh>]
  blemish: [bruise, abrasion, scab, blister, scratch, callus]
  bony: [sacrum, coccyx, occiput, scapulae]
  bony_too: [heels, hips, ears, malleoli]
  allergen: [codeine, morphine, sulfamethoxazole, ciprofloxacin, phenytoin, tramadol, clindamycin, nitrofurantoin]
  reaction: [hives, a rash, angioedema, itching]
  relative: [spouse, sister, brother, cousin, partner, niece, nephew, friend]
  household: [alone, with family, with a partner, with a roommate, in an apartment, on a farm]
  occupation:
  - a <teacher|welder|cashier|librarian|plumber|chef|bus driver|bookkeeper|florist|machinist|tailor|carpenter|baker>
  - a <pharmacist|roofer|janitor|barber|musician|surveyor|locksmith|dispatcher|jeweler|printer|mason|translator>
  inherited: [glaucoma, colon cancer, breast cancer, psoriasis, migraine, asthma, epilepsy, osteoporosis, melanoma]
  concern: [visiting hours, parking, insurance, test results, the monitors, diet, sleep, equipment, paperwork, prognosis]
  send_out: [<vitamin B12|ferritin|cortisol|folate|vitamin D> level, <blood|fungal> culture, hepatitis panel]
  lesion: [nodule, density, calcification, granuloma, cyst, lipoma, lymph node]
  texture:
  - <well-|sharply |smoothly ><defined|marginated|circumscribed>
  - <hypo|hyper|iso><dense|attenuating>
  - <|micro|macro|multi|bi><lobulated|loculated|septated>
  # Medical terms are composed of stems, which gives a long tail of words that can be read. Not all are in use.
  ailment:
  - <blephar|kerat|ir|uve|scler|ot|mastoid|labyrinth|rhin|sinus|pharyng|laryng|tonsill|gingiv|gloss|parot>itis
  - <burs|tendin|synov|tenosynov|fasci|epicondyl|chondr|dermat|follicul|cellul|phleb|esophag|diverticul|proct>itis
  - <retin|radicul|plex|tendin|arthr|neur|my|macul|spondyl|enthes>opathy
  operation:
  - an <append|adenoid|irid|acromion>ectomy
  - a <tonsill|hemorrhoid|bunion|menisc|lamin|disc|vitr|staped|polyp|parotid|synov|burs|ganglion|phleb|fistul>ectomy
  - a <sept|rhin|tympan|blephar|kerat|herni|palat|turbin|chondr|vertebr|kyph|canal>oplasty
  - a <myring|fasci|capsul|sphincter|foramin|trabecul|oste|ten>otomy
  position:
  - <peri|para|retro|sub|supra|infra|juxta|pre|inter|extra><costal|phrenic|sternal|vertebral|aortic|caval|esophageal|pleural|cardiac|crural|scapular|xiphoid|spinal|diaphragmatic|azygos|vascular|muscular|fissural|lobar|chondral|gastric|splenic|hepatic|pericardial|osseous|fascial|neural|foraminal>
  - <antero|postero|supero|infero|ventro|dorso><medial|lateral|basal|central|caudal>
  - <peri|para|retro|sub|supra|infra|juxta|pre|post|inter|intra|extra><costo|spleno|cervico|dorso|broncho|tracheo|osteo|fibro|neuro|lumbo|gastro|hepato|phreno|aorto|pleuro|sterno|vertebro|thoraco|musculo|chondro|cavo><phrenic|spinal|mediastinal|abdominal|pulmonary|esophageal|splenic|crural|scapular|fascial|vascular|atrial|lumbar|cardiac|renal|dorsal|thoracic|lobar|hilar|aortic|caval|pleural|gastric|hepatic>
  junction:
  - <costo|cardio|gastro|hepato|spleno|phreno|aorto|pleuro|sterno|vertebro|thoraco|esophago|pericardio|musculo|chondro|cavo><phrenic|vertebral|diaphragmatic|pleural|mediastinal|abdominal|pulmonary|esophageal|hepatic|sternal|costal|atrial>
