"""Finds, validates, edits and reloads the config file, given the settings models."""
