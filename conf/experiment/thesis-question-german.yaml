# @package _global_
defaults: [shared/thesis-question, _self_]
experiment:
  name: thesis-question-german
  title: The extensions against NIFTY on German
  grids:
    - dataset=german augmenter=random
    - dataset=german augmenter=biased_edges augmenter.delta=0.4
    - dataset=german augmenter=biased_attributes augmenter.beta=0.3,inf
    - dataset=german augmenter=biased augmenter.delta=0.4
