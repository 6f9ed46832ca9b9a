_target_: fairsweep.backbones.gin.GIN
name: gin
width: 16
