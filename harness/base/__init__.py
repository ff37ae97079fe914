"""What every layer uses: array types, call trees, content hashes and versions."""
