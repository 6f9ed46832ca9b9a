# @package _global_
defaults: [bail]
