# A trace from the raters' ups and downs alone.
_target_: raterfuse.fusion.ordinal.Ordinal
return_s: 60.0  # seconds over which a change stops saying anything about the level
