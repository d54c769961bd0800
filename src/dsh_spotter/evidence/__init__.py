"""Pure readers: what a command does, what is secret, what looks stuck. No I/O."""
