# A note has a passage's first line and most of the others. A line reads `well // unwell // failing`, by the state of
# the passage's organ; the last wording serves for any worse state. Bedside passages are `copied` forward, and mistyped.
vitals:
  lines: |
    <Vitals|Vital signs> at {clock}: T {temperature}, HR {pulse}, BP {systolic}/{diastolic}, RR {breaths}, SpO2 {saturation}%.
labs:
  lines: |
    <Latest|Most recent> labs show WBC {wbc}, hemoglobin {hemoglobin} and platelets {platelets}.
    Sodium is {sodium}, potassium {potassium}, BUN {bun} and creatinine {creatinine}.
    Lactate is {lactate}.
specimens:
  copied: true
  lines: |
    Specimen {accession} was <drawn|collected> at {clock} and <sent|delivered> to the laboratory.
flowsheet:
  lines: |
    <Flowsheet|Monitor record> for {today} was reviewed from {clock}-{clock}.
    Fingerstick glucose was {glucose} at {clock}.
    Intake/output for the shift is {volume}/{urine} mL.
    Alarm limits were <checked|verified>, and infusion pump {accession} <passed its self-test|was cleared and zeroed>.
bedside care:
  copied: true
  lines: |
    <Mouth care|Oral hygiene|Denture and lip care> was <provided|completed>, and the <linens|gown|electrodes|pillowcases> were <changed|replaced>.
    <Passive|Gentle|Assisted> <stretching|range of motion|positioning> of the <wrists|ankles|shoulders|fingers|knees> was <performed|repeated|demonstrated> <this morning|this afternoon|this evening|overnight>.
    The <identification band|suction canister|emergency equipment|call light|mattress inflation|bedrail position> was <inspected|confirmed|rechecked> at handover.
    <Lighting|Noise|Television volume|Room temperature> was <lowered|adjusted|reduced> for <comfort|quiet hours|an uninterrupted rest>.
review:
  lines: |
    <The history was obtained from|Information comes from> the patient's {relative}, the ambulance report and earlier records.
    No <unintended weight loss|night sweats>, <visual disturbance|hearing change> or <sore throat|difficulty swallowing>.
    No <new rash|easy bruising>, <joint swelling|morning stiffness> or <heat intolerance|excessive thirst>.
    The remaining systems were reviewed and are negative, except as in the history.
neuro:
  organ: brain
  copied: true
  lines: |
    <Awake and conversant|Alert and oriented|Attentive and appropriate>< throughout the shift| when examined|>. // <Drowsy but rousable to voice|Intermittently confused|Slow to answer and inattentive>. // <Opens eyes only to pain|Does not rouse to voice|Obtunded, with no purposeful response>.
    <Follows commands promptly|Answers questions sensibly|Participates in conversation>. // <Needs frequent reminders of the date|Follows simple commands inconsistently>. // <Not following commands|Withdraws weakly from nailbed pressure>.
    Pupils are <equal and reactive|symmetric and brisk>. // Pupils are <equal and reactive|symmetric and brisk>. // Pupils are <sluggish|small and slow to react>.
    <Rates discomfort|Reports soreness> at <1|2|3> out of 10, <relieved by repositioning|eased with a warm blanket|better after resting>. // <Restless at times|Picking at the linens>, and <settles with reassurance|calmer with company>. // <Gag reflex is diminished|No grimacing with turning>.
respiratory:
  organ: lungs
  copied: true
  lines: |
    <Breathing easily|Respirations are unlabored> on room air. // <Requires|Remains on> <2|3|4|5> liters of oxygen by nasal cannula. // <Ventilated|Remains on the ventilator> with FiO2 <50|60|70|80>% and PEEP <8|10|12>.
    <Lungs are clear|Breath sounds are clear> <bilaterally|throughout|to auscultation>. // <Scattered crackles|Diminished breath sounds|Occasional rhonchi> <at the bases|posteriorly>. // <Coarse breath sounds|Diffuse crackles|Loud rhonchi> <throughout|in all fields>.
    <Using the incentive spirometer with encouragement|Clears secretions without help|Chest expansion is symmetric>. // <Becomes winded with turning|Desaturates briefly with activity|Tachypneic after exertion>, and recovers <slowly|with coaching>. // Suctioned for <thick|copious|moderate> <tan|yellow|frothy> secretions.
    <Trachea is midline|No accessory muscle use|No stridor is heard>. // <Pulmonary hygiene is encouraged|Sitting upright helps|Humidification was added>. // Blood gas at {clock} was 7.{ph}/{carbon_dioxide}/{oxygen}.
circulation:
  organ: heart
  copied: true
  lines: |
    <Sinus rhythm|Regular rhythm> <without ectopy|with rare premature beats> on <telemetry|the monitor>. // <Sinus tachycardia|Fast regular rhythm> with <occasional|frequent> premature beats. // <Pressure is labile|Mean pressure drifts down with turning> despite <vasopressor support|fluid boluses>.
    Extremities are <warm and well perfused|warm, with brisk capillary refill>. // Extremities are <slightly cool|pale but warm>. // Extremities are <cold and dusky|clammy, with delayed capillary refill>.
    <Pedal|Radial|Peripheral> pulses are <palpable|easily felt>. // <Pedal|Peripheral> pulses are <weak|faint but present>. // <Pedal|Peripheral> pulses are <found only by Doppler|thready>.
    The <intravenous|peripheral> catheter in the {access} <flushes easily|is patent|has a clean dressing>.
abdomen:
  organ: gut
  copied: true
  lines: |
    Abdomen is <soft and nontender|soft and nondistended>, with <active|normal> bowel sounds. // Abdomen is <mildly distended|tender in the epigastrium>, with hypoactive bowel sounds. // Abdomen is <firm and distended|tense and tympanitic>, and bowel sounds are absent.
    <Nutrition is tolerated without vomiting|No nausea or regurgitation|Passing flatus>. // <Intermittent nausea limits intake|Intake remains poor>. // Nasogastric tube drained {volume} mL of bilious fluid.
renal:
  organ: kidneys
  copied: true
  lines: |
    Urine output was {urine} mL <this shift|over twelve hours>, <clear and yellow|pale and clear>. // Urine output was {urine} mL <this shift|over twelve hours>, <amber|concentrated>. // Urine output was only {urine} mL <this shift|over twelve hours>, <dark with sediment|tea colored>.
    <Electrolytes were reviewed and repleted per protocol|Intake and output are recorded hourly>. // <Fluid balance is positive by|Net intake is> {volume} mL. // <Nephrology is following|Generalized edema is increasing>.
fever:
  organ: infection
  copied: true
  lines: |
    <Afebrile|No fever or chills>< this shift| since last assessed|>. // <Low-grade fever|Flushed and warm>, <treated with a cool cloth|and blankets were removed>. // <Febrile with rigors|Persistently febrile>, and a cooling blanket was applied.
    <Insertion sites show no redness or drainage|Standard precautions are maintained|Chlorhexidine bath was completed>.
skin:
  copied: true
  lines: |
    Skin is intact over the {bony} and the {bony_too}.
    <Repositioned|Turned> every two hours with <pillows|a foam wedge|barrier cream> for <protection|pressure relief>.
    A small {blemish} on the {limb} is <unchanged|open to air|covered with gauze>.
family:
  copied: true
  lines: |
    The patient's {relative} <visited|telephoned|stayed at the bedside> and was updated by Dr. [**Last Name (STitle) {count}**].
    Questions about {concern} were <answered|discussed at length|passed to the team>.
    <Social work|Case management|The chaplain|Physical therapy|Occupational therapy> <is following|will visit tomorrow|left a message>.
nursing plan:
  copied: true
  lines: |
    <Continue to monitor|Keep following|Reassess> <hemodynamics|breathing|mentation|fluid balance> and <notify the team of|report> any change.
    <Maintain fall precautions|Cluster care to promote sleep|Provide emotional support|Increase activity as tolerated>.
outlook:
  organ: heart
  copied: true
  lines: |
    <Hemodynamics are acceptable|Perfusion appears adequate> and <no escalation is needed|present support is sufficient>. // <Still needs close observation|Response to treatment is incomplete>. // <Remains critically ill|Condition is tenuous> and <needs constant attention|the attending is aware>.
    The plan was <reviewed|agreed> on <multidisciplinary|morning|evening> rounds with nursing and pharmacy.
routine:
  copied: true
  lines: |
    <Compression boots are in use|Pneumatic sleeves are applied> for thrombosis prophylaxis.
    The need for each line and catheter was <reviewed|reconsidered> at the bedside.
    Glucose is checked <every six hours|before meals>, with a goal under 180.
    Pharmacy has <reconciled|verified> the medication list and screened it for interactions.
    Laboratory studies will be repeated in twelve hours, or sooner if the examination changes.
    Time spent in evaluation, coordination and documentation was {minutes} minutes.
diet:
  lines: |
    Estimated needs are {grams} calories and {minutes} grams of protein daily.
    <Suggest|Recommend> <a calorie count|weekly weights|supplements between meals> and will follow.
request:
  lines: |
    Requested for {indication}. Study of {today} at {clock}, accession {accession}.
    <Please assess for|Evaluate for|Question of> <interval change|any complication|an acute process>.
chest technique:
  lines: |
    <Portable|Bedside|Single> <frontal|anteroposterior> radiograph of the chest, taken <upright|semi-upright|supine>.
    The image is <adequately penetrated|slightly rotated|mildly lordotic>, which does not limit interpretation.
    Comparison is made with <the most recent study|all available earlier imaging>, where there is any.
scan technique:
  lines: |
    <Helical|Contiguous axial> CT images were acquired and reviewed with coronal and sagittal reformations.
    The dose-length product was {volume} mGy-cm, and automatic exposure control was used.
    Comparison is made with <the most recent study|all available earlier imaging>, where there is any.
chest:
  organ: lungs
  lines: |
    Lung volumes are <normal|preserved>, and aeration is <good|satisfactory>. // Lung volumes are low, with <patchy|streaky> opacity at the bases. // There are <widespread|confluent> airspace opacities in both lungs.
    No support devices project over the airway. // No support devices project over the airway. // The endotracheal tube ends {centimeters} cm above the carina.
    The cardiac silhouette is <within normal limits|at the upper limit of normal>, and the mediastinal contours are <smooth|unremarkable>.
    <There is no pneumothorax|No pneumothorax is identified> on either side.
    The aorta is <mildly tortuous|slightly unfolded|normal in caliber>, and the hila are <symmetric|not enlarged>.
    The visualized ribs, clavicles and shoulders show no <destructive lesion|acute abnormality>.
    No free air is seen beneath the diaphragm, and the <gastric bubble|upper abdomen> is unremarkable.
viscera:
  organ: gut
  lines: |
    Bowel loops are normal in caliber, without obstruction. // Several loops of small bowel are mildly dilated, as in ileus. // Small and large bowel are diffusely dilated, with moderate ascites.
    No focal lesion is seen in the liver, and the portal and hepatic veins are patent.
    The spleen and adrenal glands are <unremarkable|normal in size and attenuation>.
    There is no hydronephrosis, and the bladder is <partly distended|decompressed>.
    The abdominal aorta is normal in caliber, with <scattered|minimal> atherosclerotic plaque.
    No mesenteric, retroperitoneal or inguinal lymph nodes are enlarged.
    The lumbar spine shows <mild|multilevel> degenerative change without a suspicious lesion.
head:
  organ: brain
  lines: |
    The midline structures are not displaced. // There is slight mass effect on the adjacent ventricle. // The midline is shifted by <6|8|11> mm and the sulci are effaced.
    Gray and white matter are otherwise well differentiated, without a territorial infarct.
    Periventricular hypodensities are <mild|scattered> and suggest chronic small vessel disease.
    The paranasal sinuses, mastoid air cells and middle ear cavities are <clear|well aerated>.
    The calvarium and skull base are intact, and the orbits are unremarkable.
    The cavernous carotid arteries are <lightly|partly> calcified.
incidental:
  lines: |
    A {centimeters} cm {texture} {position} {lesion} is noted and <appears benign|is of doubtful significance>.
    The {junction} <region|interface|contour> is <partly obscured|incompletely included|unremarkable>.
    There is <minimal|trace|faint> {position} <thickening|scarring|calcification>, likely <chronic|longstanding>.
    Incidental note is made of a {texture} {position} {lesion}, which needs no further imaging.
    The {position} and {position} <fat planes|soft tissues|spaces> are <preserved|within normal limits> as far as they are shown.
    A <thin|linear|curvilinear> {position} <band|shadow|opacity> <probably reflects|is attributed to> <overlapping structures|old inflammation|a normal variant>.
    Key images are {count}/{count} and {count}/{count} in the archive.
reporting:
  lines: |
    <Other findings are as described|No other significant abnormality is identified>.
    The result was <discussed with|telephoned to|acknowledged by> Dr. [**Last Name (NamePattern1) {count}**] at {clock} on {today}.
    The images were interpreted by the resident and <confirmed|approved> by the attending, pager {accession}.
tracing:
  organ: heart
  lines: |
    Sinus rhythm at {pulse}. Intervals PR/QRS/QTc are {pr}/{qrs}/{qtc} ms. Tracing {accession} of {today}.
    The axis is <normal|leftward|borderline>.
    No ischemic changes are seen. // There are nonspecific <lateral|inferior> T wave changes. // There is <diffuse|anterolateral> ST depression.
echo:
  organ: heart
  lines: |
    The left ventricle is normal in wall thickness. // The left ventricle is underfilled and the rate is fast. // The left ventricle is globally hypokinetic.
    The left atrium measures {centimeters} cm, and the interatrial septum is intact.
    The aortic valve is trileaflet and opens <well|normally>, without stenosis.
    There is <trivial|mild> mitral regurgitation and <trivial|physiologic> tricuspid regurgitation.
    No vegetation, thrombus or pericardial effusion is seen.
infant breathing:
  organ: lungs
  copied: true
  lines: |
    Infant is breathing <comfortably|easily> in room air, with saturations near {saturation}%. // Infant remains on nasal CPAP of <5|6>, with saturations near {saturation}%.
    Breath sounds are clear and equal, with <no|minimal> retractions. // There are <mild|moderate> subcostal and intercostal retractions.
    Had <one|two|three> brief bradycardic <dips|spells> that <resolved unaided|needed gentle stimulation>, last at {clock}.
    No murmur is heard, pulses are <full|equal> and color is <pink|ruddy>.
    Nares were suctioned <once|twice> for <scant|small> white secretions.
infant feeding:
  copied: true
  lines: |
    Total fluids are <100|120|140|150> mL/kg/day, with <breast milk|preterm formula> by gavage every three hours.
    Abdomen is soft and round, with active bowel sounds and no visible loops.
    <Minimal aspirates|One small spit|No emesis> <this shift|since the last cares>, and girth is steady.
    Voiding well and passing <seedy|transitional|soft> stools that are guaiac negative.
    <Offered a pacifier during feeds|Nuzzled at the breast|Showing early feeding cues> and <tolerated it well|then slept>.
infant care:
  copied: true
  lines: |
    Temperature is steady while <swaddled|nested> in the isolette.
    <Wakes for cares|Active with handling> and <sleeps quietly|settles easily> in between.
    The anterior fontanelle is soft and flat, and tone is appropriate for gestation.
    <Mother|Father|Both parents> visited at {clock} and <held the infant skin to skin|helped with the diaper change|took the temperature>.
    Teaching covered <safe sleep|pumping and storing milk|bathing|hand hygiene|the car seat test>, and questions were answered.
    The umbilical stump is <clean and dry|drying>, and the skin is intact beneath the probes.
infant checks:
  copied: true
  lines: |
    <Monitor alarms|Bedside equipment|Identification bands> were <checked|verified> from {clock}-{clock}.
    Milk container {accession} was <scanned|matched> against the infant's band by two nurses.
    The oximeter probe was moved to the other <foot|hand>, and the <nest|bedding> was <changed|straightened>.
    <Lighting|Noise> was <lowered|reduced> between cares, which were <clustered|grouped> to protect sleep.
