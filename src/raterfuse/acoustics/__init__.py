"""Audio to features on the ratings' clock."""
