# A value is normal * exp(change * the organ's strain + noise), and the noise is within ± spread.
labs:
  creatinine: {item: 50912, label: Creatinine, unit: mg/dL, normal: 0.85, organ: kidneys, change: 0.5, spread: 0.08, digits: 1}
  bun: {item: 51006, label: Urea Nitrogen, unit: mg/dL, normal: 15, organ: kidneys, change: 0.6, spread: 0.3}
  potassium: {item: 50971, label: Potassium, unit: mEq/L, normal: 4.0, organ: kidneys, change: 0.09, spread: 0.12, digits: 1}
  sodium: {item: 50983, label: Sodium, unit: mEq/L, normal: 140, organ: brain, change: -0.012, spread: 0.025}
  wbc: {item: 51301, label: White Blood Cells, unit: K/uL, normal: 7.5, organ: infection, change: 0.45, spread: 0.25, digits: 1}
  hemoglobin: {item: 51222, label: Hemoglobin, unit: g/dL, normal: 12, organ: blood, change: -0.22, spread: 0.06, digits: 1}
  platelets: {item: 51265, label: Platelet Count, unit: K/uL, normal: 250, organ: blood, change: -0.35, spread: 0.2}
  lactate: {item: 50813, label: Lactate, unit: mmol/L, normal: 1.1, organ: heart, change: 0.6, spread: 0.3, digits: 1}
vitals:
  pulse: {normal: 76, organ: heart, change: 0.17, spread: 0.18}
  systolic: {normal: 128, organ: heart, change: -0.15, spread: 0.16}
  diastolic: {normal: 68, organ: heart, change: -0.15, spread: 0.16}
  breaths: {normal: 15, organ: lungs, change: 0.27, spread: 0.22}
  saturation: {normal: 98, organ: lungs, change: -0.03, spread: 0.025, most: 100}
  temperature: {normal: 98.2, organ: infection, change: 0.016, spread: 0.008, digits: 1}
  urine: {normal: 900, organ: kidneys, change: -0.7, spread: 0.5}
