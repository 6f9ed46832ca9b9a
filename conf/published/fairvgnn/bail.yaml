# @package _global_
fairness:
  lr: 0.001
  classifier_steps: 10
  mask_steps: 10
  keep_weight: 1.0
  clamp: 1.0
  encoder_helps_discriminator: true
trainer:
  epochs: 300
  utility: [auc, f1, accuracy]
