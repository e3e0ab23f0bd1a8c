"""Questions to put to a model. Each answer is a `Report`, and asking changes nothing."""
