_target_: raterfuse.fusion.consensus.Consensus
