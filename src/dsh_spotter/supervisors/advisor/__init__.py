from dsh_spotter.core.settings import Settings
from dsh_spotter.core.supervisor import Supervisor


class Advisor(Supervisor[Settings]):
    name = "advisor"
