"""What people see in a terminal or paste elsewhere."""
