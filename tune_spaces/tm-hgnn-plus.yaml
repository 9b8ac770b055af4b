# tm-hgnn.yaml explains the form.
model: tm-hgnn-plus
search:
  phrase_weight: {low: 0, high: 2}
  number_weight: {low: 0, high: 2}
  recency_hours: {low: 3, high: 200, log: true}
  opening_words: {low: 10, high: 1000, log: true}
  weak_penalty: {low: 0.05, high: 2, log: true}
  strong_penalty: {low: 3, high: 100, log: true}
  learning_rate: {low: 0.0003, high: 0.01, log: true}
  dropout: {low: 0, high: 0.6}
