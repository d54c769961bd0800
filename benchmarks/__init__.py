"""What supervision costs. Each module's `measure` returns (measure, result, target) rows."""
