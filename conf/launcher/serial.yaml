# @package _global_
# One job after another, in this process.
defaults:
  - override /hydra/launcher: basic
