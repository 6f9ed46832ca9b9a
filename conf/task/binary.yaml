_target_: fairsweep.tasks.binary.Binary
name: binary
