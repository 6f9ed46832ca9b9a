_target_: fairsweep.augmenters.perturbation.Perturbation
name: random
edge_drop_rate: 0.1
attribute_rate: 0.1
