# A drug with `days` is a course, which ends by discharge at the latest. Any other goes on.
lisinopril: {doses: [5, 10, 20], unit: mg, given: PO daily}
metformin: {doses: [500, 850], unit: mg, given: PO BID}
atorvastatin: {doses: [20, 40], unit: mg, given: PO nightly}
levothyroxine: {doses: [50, 75, 100], unit: mcg, given: PO daily}
sertraline: {doses: [50, 100], unit: mg, given: PO daily}
allopurinol: {doses: [100, 300], unit: mg, given: PO daily}
naproxen: {doses: [250, 500], unit: mg, given: PO BID}
aspirin: {doses: [81], unit: mg, given: PO daily}
donepezil: {doses: [5, 10], unit: mg, given: PO nightly}
lactulose: {doses: [10, 20], unit: g, given: PO TID}
tiotropium: {doses: [18], unit: mcg, given: inhaled daily}
torsemide: {doses: [10, 20, 40], unit: mg, given: PO daily}
spironolactone: {doses: [12.5, 25], unit: mg, given: PO daily}
clopidogrel: {doses: [75], unit: mg, given: PO daily}
metoprolol: {doses: [12.5, 25, 50], unit: mg, given: PO BID}
amiodarone: {doses: [200], unit: mg, given: PO daily}
apixaban: {doses: [5], unit: mg, given: PO BID}
pantoprazole: {doses: [40], unit: mg, given: PO BID}
amlodipine: {doses: [5, 10], unit: mg, given: PO daily}
thiamine: {doses: [100], unit: mg, given: PO daily}
cholecalciferol: {doses: [400], unit: units, given: PO daily}
ceftriaxone: {doses: [1, 2], unit: g, given: IV daily, days: 7}
azithromycin: {doses: [250, 500], unit: mg, given: PO daily, days: 3}
cefepime: {doses: [1, 2], unit: g, given: IV every 12 hours, days: 7}
vancomycin: {doses: [750, 1000, 1250], unit: mg, given: IV every 12 hours, days: 2}
metronidazole: {doses: [500], unit: mg, given: PO TID, days: 5}
doxycycline: {doses: [100], unit: mg, given: PO BID, days: 5}
prednisone: {doses: [40, 60], unit: mg, given: PO daily, days: 5}
furosemide: {doses: [40, 60, 80], unit: mg, given: IV BID, days: 3}
enoxaparin: {doses: [60, 80], unit: mg, given: SC every 12 hours, days: 2}
levetiracetam: {doses: [500, 750], unit: mg, given: PO BID, days: 7}
hydromorphone: {doses: [0.5, 1], unit: mg, given: IV every 4 hours, days: 3}
quetiapine: {doses: [12.5, 25], unit: mg, given: PO nightly, days: 3}
norepinephrine: {doses: [4, 8, 12], unit: mcg/min, given: IV}
ampicillin: {doses: [100, 150, 200], unit: mg, given: IV every 12 hours, days: 2}
caffeine: {doses: [10, 12, 15], unit: mg, given: PO daily, days: 10}
