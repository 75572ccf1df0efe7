"""Starting a job as a user does. The `mpirun` fixture and tools/soak.py share it."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

# Open MPI refuses root and more ranks than CPUs unless told; MPICH ignores these.
PERMISSIONS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}


class Mpirun:
    """Runs Python under the plain `mpirun`, as a user would. With `n=None` there is no launcher."""

    def __init__(self, folder):
        self.folder = folder
        beside = Path(sys.executable).with_name("mpirun")
        self.launcher = str(beside) if beside.exists() else "mpirun"

    def start(self, n, *arguments, env=None, **options):
        prefix = [] if n is None else [self.launcher, "-n", str(n)]
        return subprocess.Popen(
            [*prefix, sys.executable, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **PERMISSIONS, **(env or {})},
            text=True,
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
        )

    def __call__(self, n, *arguments, **options):
        return self.finish(self.start(n, *arguments, **options))

    def finish(self, job):
        try:
            stdout, stderr = job.communicate(timeout=90)
        except BaseException:
            job.terminate()
            raise
        return subprocess.CompletedProcess(job.args, job.returncode, stdout, stderr)

    def write(self, source, name="program.py"):
        (self.folder / name).write_text(textwrap.dedent(source).lstrip("\n"))
        return name

    def program(self, n, source, *arguments, **options):
        return self(n, self.write(source), *arguments, **options)
