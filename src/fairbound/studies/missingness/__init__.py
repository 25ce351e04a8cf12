"""What gaps in the features, and imputing them, do to the frontier."""

from fairbound.studies.missingness.study import Missingness, missingness

__all__ = ["Missingness", "missingness"]
