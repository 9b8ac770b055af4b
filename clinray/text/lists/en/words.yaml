# Words that say little by themselves. Negations are here too: a sentence and its denial are about the same thing.
function: >
  a about above after again against all along also although am among an and another any are around as at be because been
  before being below between both but by can could d did do does doing done due during each either else even ever for from
  further had has have having he her here hers herself him himself his how however i if in into is it its itself just ll
  may me might more most much must my neither no nor not now of off on once only onto or other otherwise our ours out over
  own per quite rather re s same she should since so some still such t than that the their theirs them then there
  therefore these they this those though through throughout thus to too toward towards under until up upon us ve very via
  was we well were what when where whereas whether which while who whom whose why will with within without would yet you
  your none additionally furthermore moreover subsequently respectively patient patients pt mr mrs ms um uh erm oh hmm okay ok
  according addition demonstrate demonstrated demonstrates found include included includes including noted notes
  reported reports revealed reveals said say says show showed showing shown shows state stated states source sources

# No sentence ends with one of these, so a line that does goes on.
leading: >
  a an and are as at be been but by for from had has have her his in including into is no not of on or than that the
  their to was were which who with without

# A point after one of these never ends a sentence.
titles: dr drs mr mrs prof st vs approx fig cf

# A point after one of these, or after a single letter, ends a sentence only before a capital.
shortened: al co dept etc hr hrs inc jr lb lbs ltd mcg mg min ml mm cm cc ms no oz sec sp spp sr tab tabs wk yr yrs

# In order, from 0.
units: >
  zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen
  nineteen
tens: twenty thirty forty fifty sixty seventy eighty ninety

# A letter after one of these is part of a name, so a point after that letter can end a sentence.
lettered: hepatitis hep vitamin vit group type class grade stage influenza flu protein factor pugh

# The words by which clauses are found. A word that ends in -ed counts as a verb too.
subjects: he she they we i it there patient you
determiners: the a an his her their this these its your any all both
auxiliaries: is are was were has have had will would should could can may might must did does do be been being
verbs: >
  became began begun brought came fell felt found gave given grew held kept knew led left lost made met put ran remains
  rose said says sent shows spent takes thought told took underwent went withheld won wrote continues needs requires
prepositions: about after at before by during following for from in into on over per since through throughout to until via with
# These always begin a clause, and these only after a comma or before a subject.
turns: but however although though whereas because yet
links: and so then which who whose while when after once as where until before since

# What a story is told with. They are little evidence of anything.
narrative: >
  able accordingly allow avoid clinic contact document drug each every function general hourly introduce judge laboratory nightly
  mouth oral orally abruptly advice alone assistance available change clear control correct deteriorate insert least leave poor poorly
  postpone recheck recover recovery retain uneventful unremarkable extended release occasion outpatient plus score single specialist sudden value weekly yield achieve acute additional administer admission admit advise afterwards ago already alongside appear
  appointment appropriate approximately arrange arrival arrive article ask assess assessment associate attend attribute
  became become began begin begun bring brought came care carry case cause check clinical clinically come commence
  complain complete complicate concern condition confirm consider consistent continue course current currently daily date
  day describe despite detect determine develop diagnose diagnosis discharge discuss dose due earlier early emphasize end
  ensure episode establish evaluate evaluation eventually evidence evident exam examination experience explain express
  feature feel felt final finally finding finish first follow gave get give given go going good gradually help highlight
  history hospital hospitalization identify immediately improve improvement inpatient indicate initial initially initiate
  instruct involve issue keep kept known last later lead led level likely made maintain make manage management measure
  measurement medical medication medicine mention monitor month morning need new next night note notable obtain observe
  occur old ongoing order overall overnight passage perform period place plan please point prescribe presence present
  presentation previous previously prior problem proceed process progress prompt promptly prove provide ran reach reading
  reason receive recent recently recommend record reflect regard regimen relate remain repeat report represent request
  require respond response result return review saw schedule secondary see seen send sent service setting several
  show shortly sign significant start status stay study subsequent successful successfully suffer suggest summary support
  symptom take taken team test therapy thereafter think thought time today told took total treat treatment try turn
  ultimately unchanged undergo undergone underwent use usual value various view visit want way week went word work year

# A heading of these words alone begins the drugs that the patient leaves on, came in on, or is not to take.
medicines: medication medications medicine medicines meds drug drugs prescriptions rx
on_leaving: discharge leaving take taking going transfer
on_arriving: home outpatient admission prior pre preadmission arrival regular usual documented
stopping: stop stopped discontinue discontinued ceased
holding: hold held paused withheld suspended
of_lists: following list active current final updated new changed changes continued reconciled reconciliation supplies record time
