"""A corpus to publish: partitions, labels, ratings under pseudonyms, classes of segments, and a datasheet."""
