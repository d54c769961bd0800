"""Bringing settings over from the plugins that Spotter replaces. The old home is only read."""
