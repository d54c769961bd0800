from dsh_spotter.supervisors.review.supervisor import AutoReview

__all__ = ["AutoReview"]
