"""The one way to ask a second model: redaction, deadline, retries, usage and a read-only tool loop."""
