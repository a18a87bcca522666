"""Audio to features on the ratings' clock: eGeMAPS, pretrained encoders, and the controls."""
