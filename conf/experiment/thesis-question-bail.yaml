# @package _global_
defaults: [shared/thesis-question, _self_]
experiment:
  name: thesis-question-bail
  title: The extensions against NIFTY on Bail
  grids:
    - dataset=bail augmenter=random
    - dataset=bail augmenter=biased_edges augmenter.delta=0.4
    - dataset=bail augmenter=biased_attributes augmenter.beta=0.3,inf
    - dataset=bail augmenter=biased augmenter.delta=0.4
