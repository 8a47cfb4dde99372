"""From a description of a run to a stored model."""
