"""Arrays in, arrays out: the stages, the collection model and the pipeline."""
