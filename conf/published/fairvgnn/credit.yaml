# @package _global_
fairness:
  lr: 0.01
  classifier_steps: 5
  mask_steps: 10
  keep_weight: 0.0
  clamp: 1.0
  encoder_helps_discriminator: false
  clamp_classifier: true
trainer:
  epochs: 200
  utility: [auc, f1, accuracy]
