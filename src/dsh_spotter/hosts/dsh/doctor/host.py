"""The checks that read what a booted host says of itself."""

from collections.abc import Iterator

from dsh_spotter.config.schema import Loaded, Schema
from dsh_spotter.hosts.dsh.catalogue import mismatches
from dsh_spotter.hosts.dsh.doctor.findings import Finding
from dsh_spotter.hosts.dsh.launch import SANDBOX_FIX, HostError
from dsh_spotter.hosts.dsh.probe import Answers


def check_bridge(answers: Answers, fix: str) -> Iterator[Finding]:
    try:
        yield Finding("bridge", "ok", f"dsh reached the sidecar and back in {answers.round_trip_ms():.1f} ms")
    except HostError as error:
        yield Finding("bridge", "fail", f"{error}\n{answers.stderr}".strip(), fix)
        return
    # What Spotter says at start is about the config, which has a check of its own.
    if complaints := [line for line in answers.stderr.splitlines() if not line.startswith("[spotter]")]:
        yield Finding("host", "warn", "\n".join(complaints), "Correct or remove the rows that dsh names.")


def check_sandbox(answers: Answers) -> Finding:
    try:
        mode = answers.sandbox_mode()
    except HostError as error:
        return Finding("sandbox", "fail", str(error), SANDBOX_FIX)
    if mode == "danger-full-access":
        fix = "Unset DSH_PERMISSION_MODE, or choose another default access mode in the profile."
        return Finding("sandbox", "warn", "works, but sessions start with it off", fix)
    return Finding("sandbox", "ok", f"works, and sessions start in {mode}")


def check_models(answers: Answers, schema: Schema, loaded: Loaded | None) -> Iterator[Finding]:
    try:
        catalogue, route = answers.catalogue(), answers.default_route()
    except HostError as error:
        yield Finding("models", "fail", str(error), "Correct the model rows of the profile's patch file.")
        return
    usable = {
        provider.id: [model.id for model in provider.models] for provider in catalogue if provider.models
    }
    if route.provider not in usable:
        key = "DEEPSEEK_API_KEY" if route.provider == "deepseek-official" else "the key that its row names"
        fix = f"Set {key} or save it under Models in the web UI. A local server needs --model and --base-url."
        yield Finding("credentials", "fail", f"none for {route.provider}, the agent's provider", fix)
        yield Finding("models", "skip", "dsh lists a provider's models only once it has the credential")
        return
    yield Finding("credentials", "ok", f"present for {', '.join(usable)}")

    found = []
    if route.model not in usable[route.provider]:
        fix = f"Choose one of: {', '.join(usable[route.provider])}."
        found.append(Finding("models", "fail", f"the host does not list {route}, the agent's model", fix))
    if loaded is None:
        found.append(Finding("models", "skip", "the config's models, until it loads"))
    for wrong in mismatches(schema, loaded, catalogue, route) if loaded else ():
        fix = f"Set it to one of: {wrong.choices}." if wrong.choices else "Give the host that provider first."
        found.append(Finding("models", "fail", f"{wrong.key}: {wrong.value} {wrong.problem}", fix))
    yield from found or [Finding("models", "ok", f"the host lists {route} and all that the config names")]
