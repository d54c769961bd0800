from dsh_spotter.core.supervisor import Supervisor
from dsh_spotter.supervisors.advisor.settings import AdvisorSettings


class Advisor(Supervisor[AdvisorSettings]):
    name = "advisor"
    settings_model = AdvisorSettings
