"""Recipes: pipelines as plain JSON, which become estimators and scripts."""
