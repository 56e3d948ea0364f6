"""The sculpt command."""
