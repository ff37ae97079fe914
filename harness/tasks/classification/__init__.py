"""Classes, probabilities, thresholds and calibration.

The other layers hold a `Target` and an `Objective` and ask them. To those layers `y` is one number
a row, and a model's *outputs* are a row of numbers for each: here, a probability for each class.
"""
