_target_: fairsweep.tasks.classes.Classes
name: classes
