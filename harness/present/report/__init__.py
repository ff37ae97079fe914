"""The HTML report and its plots.

Sections are made of blocks (blocks.py), and charts of numbers (charts.py). assets/ turns those into
a page, and figures.py into Matplotlib figures. What depends on the task comes from an `Examiner`:
that of classification/ or of regression/.
"""
