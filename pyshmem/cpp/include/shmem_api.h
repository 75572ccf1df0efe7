// Written by tools/cpp_headers.py. Do not edit.
#pragma once
#pragma GCC system_header
#include "shmem.h"
