# The ranges that the authors searched. tm-hgnn.yaml explains the form.
method: dsprov
search:
  summary_alpha: {low: 0.8, high: 60, log: true}
  source_alpha: {low: 0.8, high: 60, log: true}
  summary_threshold: {low: 0.3, high: 10, log: true}
  source_threshold: {low: 0.3, high: 10, log: true}
  keep: {low: 1, high: 40, log: true}
