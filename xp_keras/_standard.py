"""The modules in which pickles of format version 1 look for the classes of results."""

import sys

from xp_keras._core import results

sys.modules.update({f"{__name__}.{module}": results for module in ("data_types", "decompositions", "sets")})
