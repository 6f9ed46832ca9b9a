_target_: fairsweep.augmenters.fairdrop.FairDrop
name: fairdrop
delta: 0.25
