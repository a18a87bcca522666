# @package _global_
# The whole grid under the ridge probe. Then the LSTM, for the baselines and the best cells only.
defaults:
  - override /evaluation: ridge

grids:
  - experiment=baselines,grid

finalists:
  count: 8  # the probe ranks coarsely; see docs/prediction.md
  by: ridge/validation_ccc  # never the test clips
  then: evaluation=[lstm,ridge]
