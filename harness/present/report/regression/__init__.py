"""What the report shows of regressors."""
