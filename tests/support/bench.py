QUICK = ["--iters", "1", "--repeats", "1", "-w", "0"]


def rows_of(output):
    return [line.split() for line in output.splitlines() if not line.startswith("#")]
