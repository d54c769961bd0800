from dsh_spotter.core.settings import Settings
from dsh_spotter.core.supervisor import Supervisor


class Team(Supervisor[Settings]):
    name = "team"
