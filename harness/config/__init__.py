"""Options, defined once, and the study files that give them."""
