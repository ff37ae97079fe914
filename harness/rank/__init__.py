"""From scores to rankings, and which differences are real."""
