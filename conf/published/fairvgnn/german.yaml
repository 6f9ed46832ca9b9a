# @package _global_
fairness:
  lr: 0.001
  classifier_steps: 10
  mask_steps: 5
  keep_weight: 0.0
  clamp: 0.1
  encoder_helps_discriminator: true
trainer:
  epochs: 200
  utility: [auc, f1, accuracy]
