"""What differs between classification and regression, and the table of metrics.

The other layers know four abstract classes: `Target`, `Objective`, `Estimators` and `Finisher`.
They get a task's own from `choose`, or from `fitting` where it needs scikit-learn. To them `y` is
one number a row, and a model's *outputs* are a row of numbers for each.
"""
