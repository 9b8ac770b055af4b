# Copy this file, edit it, and give its path to --space.
# A setting takes a list of choices, a range {low, high} with an optional log or step, or one fixed value.
model: tm-hgnn
search:
  learning_rate: {low: 0.0003, high: 0.03, log: true}
  dropout: {low: 0.0, high: 0.6}
  weight_decay: [0.0, 0.001, 0.01, 0.1]
  hidden: [32, 64, 128]
  batch_size: [16, 32, 64]
