"""Which differences are real. Arrays and frames go in and come out."""
