"""What a bash command would do, worked out without running it.

`parse` turns text into the few `nodes` that we know, `walk` follows them as the shell would, and
`programs` says what each command does with its arguments. Whatever is not known is not read-only.
"""

from dsh_spotter.evidence.shell.effects import UNKNOWN, Analysis, Effect, Kind, Run
from dsh_spotter.evidence.shell.walk import analyse

__all__ = ["UNKNOWN", "Analysis", "Effect", "Kind", "Run", "analyse"]
