# @package backbone
# For a learner, which trains no network. It has no backbone, no augmenter and no epochs.
_target_: fairsweep.learning.NoBackbone
name: none
