"""The HTML report and its plots.

Sections are made of blocks (blocks.py), and charts of numbers (charts.py). assets/ turns those into
a page, and figures.py into Matplotlib figures. What depends on the kind of target comes from
classification/, through its Examiner and its sentences.
"""
