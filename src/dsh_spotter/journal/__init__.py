"""The audit trail: one SQLite file that several hosts write at once."""
