# @package _global_
defaults: [credit]
