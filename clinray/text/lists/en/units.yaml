# Dimension: {size in its smallest usual unit: spellings}
units:
  mass: {0.001: mcg ug μg microgram micrograms, 1: mg mgs milligram milligrams, 1000: g gm gms gram grams,
    1000000: kg kgs kilogram kilograms kilo kilos, 453592.37: lb lbs pound pounds, 28349.5: oz ounce ounces,
    0.000001: ng nanogram nanograms}
  volume: {0.001: ul μl, 1: ml mls cc ccs milliliter milliliters millilitre millilitres, 100: dl deciliter,
    1000: l liter liters litre litres}
  length: {1: mm millimeter millimeters millimetre millimetres, 10: cm centimeter centimeters centimetre centimetres,
    25.4: inch inches, 304.8: ft feet, 1000: meter meters metre metres}
  time: {1: sec secs seconds, 60: min mins minute minutes, 3600: h hr hrs hour hours, 86400: day days,
    604800: wk wks week weeks, 2629800: mo mos month months, 31557600: y yo yr yrs year years}
  amount: {0.001: umol μmol, 1: mmol meq millimoles milliequivalent milliequivalents}
  activity: {1: u iu unit units}
  pressure: {1: mmhg}
  percent: {1: percent}
  count: {1: tablet tablets capsule capsules puff puffs inhalation inhalations drop drops sachet sachets packet packets spray sprays}

# Times a day, as they read once shorthand is spelled out.
frequencies:
  0.142857: [weekly, once weekly, once a week, every week, each week]
  0.285714: [twice weekly, twice a week, 2 x week, 2 x weekly, 2 times a week, two times a week]
  0.428571: [three times a week, three times weekly, 3 times a week, 3 x week, 3 x weekly, thrice weekly, monday wednesday friday]
  0.5: [every other day, alternate days, every 48 hours]
  1: [daily, once daily, once a day, one time a day, q day, q daily, every day, each day, every 24 hours, nightly, at night,
    at bedtime, every night, each night, every morning, each morning, every evening, each evening, once nightly]
  2: [twice daily, twice a day, twice per day, twice each day, two times a day, two times daily, 2 times a day, 2 times daily,
    two times per day, 2 times per day, q 12 h, q 12 hours, every 12 hours, every twelve hours, 12 hourly,
    morning and evening, morning and night, every morning and evening]
  3: [three times daily, three times a day, three times per day, 3 times a day, 3 times daily, 3 times per day, q 8 h,
    q 8 hours, every 8 hours, every eight hours, 8 hourly, eight hourly]
  4: [four times daily, four times a day, four times per day, 4 times a day, 4 times daily, 4 times per day, q 6 h,
    q 6 hours, every 6 hours, every six hours, 6 hourly, six hourly]
  6: [q 4 h, q 4 hours, every 4 hours, every four hours, 4 hourly, four hourly]

# From 1. They can stand for a number, but are too often something else to be checked as one.
ordinals: first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
romans: i ii iii iv v vi vii viii ix x xi xii
months: january february march april may june july august september october november december
short_months: jan feb mar apr may jun jul aug sep oct nov dec
times: once twice thrice
multiples: single double triple
other_months: {sept: 9}
before_a_date: "on through thru until till since by from dated dose day starting ending ["
# Before a number, these make it a bound or a guess.
below: under below less fewer
above: over above more greater exceeding
near: about around approximately roughly nearly almost
