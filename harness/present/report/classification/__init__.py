"""The parts of the report that are about classes, probabilities and thresholds."""
