"""What is kept on disk: evaluations, runs and fitted models."""
