// Written by tools/cpp_headers.py. Do not edit.
#pragma once
#pragma GCC system_header
#include "opdev/fp16_t.h"
