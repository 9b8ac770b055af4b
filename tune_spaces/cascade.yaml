# tm-hgnn.yaml explains the form. The scorer's weights are first fitted to the known links.
method: cascade
search:
  threshold: {low: 0.1, high: 0.7}
  quoting: {low: 0.1, high: 1}
  edit_similarity: {low: 0.75, high: 1}
