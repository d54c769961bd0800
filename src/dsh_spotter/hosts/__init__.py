"""One folder for each harness that Spotter can watch."""
