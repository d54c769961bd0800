"""Which model a role gets, and at what effort. The harness would accept a bad one and fail later."""

from collections.abc import Sequence

from dsh_spotter.core.events import Route
from dsh_spotter.core.models import ProviderInfo
from dsh_spotter.core.supervisor import UsageError
from dsh_spotter.supervisors.team.roles import Role

_ORACLE_MODEL = "deepseek-v4-pro"
_DEEPSEEK = ("deepseek-official", "deepseek-account")


def route_for(role: Role, session: Route, catalogue: Sequence[ProviderInfo]) -> Route:
    declared = {provider.id: [model.id for model in provider.models] for provider in catalogue}
    provider = role.provider or session.provider
    if role.provider and provider not in declared:
        raise _undeclared(role, f"provider {provider}", "this host", list(declared))
    models = declared.get(provider, [])
    strongest = role.name == "oracle" and provider in _DEEPSEEK and _ORACLE_MODEL in models
    route = Route(provider, role.model or (_ORACLE_MODEL if strongest else session.model))
    # The session's own model is known to work, listed or not.
    if route != session and route.model not in models:
        wanted = f"model {route.model}" if role.model else f"no model, so it gets the session's {route.model}"
        raise _undeclared(role, wanted, provider, models)
    return route


def effort_for(role: Role, route: Route, declared: Sequence[str]) -> str | None:
    if role.effort != "none" and role.effort in declared:
        return role.effort
    if role.effort == "none" or role.effort_is_default:
        return None
    raise _undeclared(role, f"effort {role.effort}", str(route), list(dict.fromkeys([*declared, "none"])))


def _undeclared(role: Role, wanted: str, owner: str, choices: Sequence[str]) -> UsageError:
    return UsageError(
        f"The {role.name} role is set to {wanted}, which {owner} does not declare. "
        f"The valid choices are: {', '.join(choices) or '(there are none)'}."
    )
