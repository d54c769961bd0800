"""The built-in supervisors. They know the core and the evidence, and not one another."""
