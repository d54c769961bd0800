"""What a script on the command line plainly says it will do. Only literal paths and commands are seen."""

import re

from dsh_spotter.evidence.shell.effects import Kind
from dsh_spotter.evidence.shell.findings import Invocation

_LITERAL = r"""(?:'[^'\\\n]{1,500}+'|"[^"\\\n]{1,500}+")"""
_ARGUMENT = rf"\(\s*+({_LITERAL}|\[(?:\s*+{_LITERAL}\s*+,?){{1,40}}+\s*+\])\s*+[,)]"
_DELETES_A_TREE = re.compile(r"\b(?:rmtree|rmSync|rm_rf|remove_tree)\b")
_DELETES = re.compile(rf"(?:os\.remove|unlink|unlinkSync|File\.delete){_ARGUMENT}")
_RUNS = re.compile(rf"(?:system|os\.popen|subprocess\.\w{{1,20}}|execSync){_ARGUMENT}")


def follow_code(call: Invocation, code: str) -> None:
    if _DELETES_A_TREE.search(code):
        call.flag(Kind.DISCARD, f"deletes a folder from an inline {call.name} script")
    for argument in dict.fromkeys(_DELETES.findall(code)):
        call.deletes(_strings(argument))
    for argument in dict.fromkeys(_RUNS.findall(code)):
        if argument.startswith("["):
            call.run(_strings(argument))
        else:
            call.run_script(argument[1:-1])


def _strings(argument: str) -> list[str]:
    return [literal[1:-1] for literal in re.findall(_LITERAL, argument)]
