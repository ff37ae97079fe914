"""What people see of a stored run: the terminal, tables and the report."""
