"""A package, so that its browser is gone before any test that needs the event loop."""
