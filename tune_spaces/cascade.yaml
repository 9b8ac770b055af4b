# tm-hgnn.yaml explains the form. With --encoder, add encoder_similarity: {low: 0.3, high: 0.9}.
method: cascade
search:
  edit_similarity: {low: 0.75, high: 1}
  rewording: {low: 0, high: 12}
  overlap: {low: 0.05, high: 0.5}
  significance: {low: 0.5, high: 3}
  further_overlap: {low: 0.03, high: 0.3, log: true}
