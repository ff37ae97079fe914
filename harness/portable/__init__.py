"""Code that pipelines need and that exported scripts carry with them.

Nothing here imports from the rest of harness: `export` copies the definitions that a recipe uses,
so a study and its script run the same lines.
"""
