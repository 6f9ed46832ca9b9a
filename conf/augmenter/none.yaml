_target_: fairsweep.augmenters.base.Augmenter
name: none
