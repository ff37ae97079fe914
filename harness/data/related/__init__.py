"""Find rows that are related, so that no model is scored on a relative of a training row."""
