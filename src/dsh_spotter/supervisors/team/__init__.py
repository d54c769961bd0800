from dsh_spotter.core.supervisor import Supervisor
from dsh_spotter.supervisors.team.roles import Role, effective_roles
from dsh_spotter.supervisors.team.settings import DEFAULT, TeamSettings, configuration_of, preset_id

__all__ = ["DEFAULT", "Role", "Team", "TeamSettings", "configuration_of", "effective_roles", "preset_id"]


class Team(Supervisor[TeamSettings]):
    name = "team"
    settings_model = TeamSettings
