"""The memories that an allocation can lie in, apart from the symmetric heaps."""

ARRAY_SPACE = "array"  # the program's own memory, which a kernel can reach too
DEVICE_SPACE, HOST_SPACE = "device memory", "host memory"  # of aclrtMalloc and aclrtMallocHost
# A core's own memories.
ALIGNMENTS = {"UB": 32, "L1": 32, "L0A": 512, "L0B": 512, "L0C": 64, "BIAS": 64}
ALIGNMENTS |= dict.fromkeys(["SCALING", "L0A_MX", "L0B_MX"], 32) | {"SSBUF": 4}
POISON = 0xFF  # what they hold at first: a NaN in every float type
