from dsh_spotter.supervisors.advisor.advisor import Advisor

__all__ = ["Advisor"]
