"""SuperKernels: several launches run as one, whose cores call each kernel's sub-function in turn."""
