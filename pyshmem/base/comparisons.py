"""The comparisons that a wait can make. Each table is indexed by the ACLSHMEM_CMP_ values."""

import operator

COMPARISONS = (operator.eq, operator.ne, operator.gt, operator.ge, operator.lt, operator.le)
COMPARISON_SIGNS = ("==", "!=", ">", ">=", "<", "<=")
OPPOSITES = (1, 0, 5, 4, 3, 2)
