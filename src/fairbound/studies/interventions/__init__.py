"""Published fairness interventions, swept against the frontier."""

from fairbound.studies.interventions.study import Interventions, interventions

__all__ = ["Interventions", "interventions"]
