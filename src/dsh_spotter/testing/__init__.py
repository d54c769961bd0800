"""A scripted model on loopback, for the demo, tests, benchmarks and supervisor authors."""

from dsh_spotter.testing.script import Reply, Request, Script, call, calls, say
from dsh_spotter.testing.server import ScriptedModel

__all__ = ["Reply", "Request", "Script", "ScriptedModel", "call", "calls", "say"]
