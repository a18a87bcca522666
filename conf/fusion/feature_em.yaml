_target_: raterfuse.fusion.feature_em.FeatureEM
