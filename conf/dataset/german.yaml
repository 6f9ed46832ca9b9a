# @package _global_
defaults: [shared/benchmark, _self_]
dataset:
  name: german
  table: german/german.csv
  edges: german/german_edges.txt
  label: GoodCustomer
  sensitive: Gender
  group_values: [Male, Female]
  unused: [OtherLoansAtStore, PurposeOfLoan]
  scale: false
  label_budget: 100
trainer:
  epochs: 2500
