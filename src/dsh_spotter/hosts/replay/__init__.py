"""Recorded runs as events, and what the model-free checks make of them."""
