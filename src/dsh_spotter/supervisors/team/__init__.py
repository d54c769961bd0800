from dsh_spotter.supervisors.team.roles import Role, effective_roles
from dsh_spotter.supervisors.team.settings import DEFAULT, TeamSettings, configuration_of, preset_id
from dsh_spotter.supervisors.team.supervisor import Team

__all__ = ["DEFAULT", "Role", "Team", "TeamSettings", "configuration_of", "effective_roles", "preset_id"]
