"""DeepSeek Harness: the sidecar, event translation, launch and install. `bundle/` is the bridge."""
