"""What raterfuse keeps on disk: atomic writes, the cache, versioned records and saved fits."""
