"""The C calls that host programs and kernels share. Each family and its checks are written once, here."""
