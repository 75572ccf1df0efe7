// Ascend C's basic API and its math library, on pyshmem.
#pragma once
#pragma GCC system_header
#include "pyshmem/queues.h"
#include "pyshmem/system.h"
#include "pyshmem/vector.h"
