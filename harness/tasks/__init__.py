"""What differs between kinds of prediction, and the table of metrics."""
