"""Classes, probabilities, thresholds and calibration. Outputs are a probability for each class."""
