association:
  _target_: raterfuse.physiology.association.Association
