_target_: fairsweep.postprocess.base.Postprocessor
name: none
