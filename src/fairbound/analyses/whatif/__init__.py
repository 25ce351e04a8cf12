"""What the best classifier would do without some of the columns."""

from fairbound.analyses.whatif.result import Scenario, WhatIf, check_drop, whatif, whatif_of

__all__ = ["Scenario", "WhatIf", "check_drop", "whatif", "whatif_of"]
