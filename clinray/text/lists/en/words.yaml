# Words that say little by themselves. Negations are here too: a sentence and its denial are about the same thing.
function: >
  a about above after again against all along also although am among an and another any are around as at be because been
  before being below between both but by can could d did do does doing done due during each either else even ever for from
  further had has have having he her here hers herself him himself his how however i if in into is it its itself just ll
  may me might more most much must my neither no nor not now of off on once only onto or other otherwise our ours out over
  own per quite rather re s same she should since so some still such t than that the their theirs them then there
  therefore these they this those though through throughout thus to too toward towards under until up upon us ve very via
  was we well were what when where whereas whether which while who whom whose why will with within without would yet you
  your none additionally furthermore moreover subsequently respectively patient patients pt mr mrs ms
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
