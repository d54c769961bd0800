"""What the tests share: `rig` runs the engine in memory, `world` and `acp` run the real dsh."""
