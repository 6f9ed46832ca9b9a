# @package _global_
defaults: [pokec_z]
