"""Spotter supervises a coding agent in DeepSeek Harness."""
