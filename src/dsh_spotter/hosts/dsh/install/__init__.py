"""Mounting Spotter into a profile of the user's own dsh, and taking it out again."""
