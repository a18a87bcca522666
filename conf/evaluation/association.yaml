# Whether the gold standard follows the speakers' self-reports and skin conductance.
association:
  _target_: raterfuse.physiology.association.Association
  window_s: 10.0  # seconds over which both traces are averaged
