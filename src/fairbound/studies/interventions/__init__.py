"""Published fairness interventions, swept against the frontier."""
