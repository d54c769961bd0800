"""The one place that lists the supervisors and wires them to real ports."""
