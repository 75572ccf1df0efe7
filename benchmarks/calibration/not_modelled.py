"""The published cases that turn on something that the model lacks, chosen by their descriptions alone."""

_BYPASS, _BANKS = "a copy that bypasses L2", "bank conflicts in UB"
_REGISTERS = "vector code that works in registers"

# By sample and case. Their errors are shown apart, and they take no part in the rankings.
CASES = {
    ("add_high_performance", "5"): _BYPASS,
    ("add_high_performance", "6"): _BYPASS,
    **{("data_copy", case): _BYPASS for case in ("UB7", "UB8", "L1-6", "L1-7")},  # all cores read the same rows
    ("bank_conflict_nd2nz", "1"): _BANKS,
    ("gelu_high_performance", "1"): _REGISTERS,
    ("gelu_high_performance", "2"): _REGISTERS,
}
# These give only the cycles of a loop, so no kernel here stands for them. With each is its number of cases.
SAMPLES = {
    "bank_conflict_ub": (_BANKS, 8),
    "bank_conflict_3510": (_BANKS, 14),
    "softmax_high_performance": (_REGISTERS, 6),
}
