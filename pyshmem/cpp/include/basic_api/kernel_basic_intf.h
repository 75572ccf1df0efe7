// Written by tools/cpp_headers.py. Do not edit.
#pragma once
#pragma GCC system_header
#include "kernel_operator.h"
