"""The half of Matmul that walks a core's tiles and batches, and stores them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn

from pyshmem.base.alignment import round_up
from pyshmem.base.arguments import whole_number
from pyshmem.base.pipes import CUBE
from pyshmem.device._instructions.atomic_mode import AtomicMode, set_atomic_none
from pyshmem.device._instructions.cube_operands import operand
from pyshmem.device._instructions.library_flags import take_matmul_flags
from pyshmem.device._values.enums import CubeFormat, LayoutMode, ScheduleType
from pyshmem.device._values.positions import GM, TPosition
from pyshmem.device._values.scalars import number
from pyshmem.device._values.tensors import GlobalTensor, LocalTensor, Tensor
from pyshmem.device.asc._pipe import TPipe
from pyshmem.device.asc.adv._matmul.operands import Held, Matrix, Recipe, read, stored, write
from pyshmem.device.asc.adv._matmul.plan import Tile
from pyshmem.device.asc.adv._matmul.setup import Batch, MatmulSetup
from pyshmem.device.asc.adv._matmul.types import MatmulApiStaticTiling, TCubeTiling
from pyshmem.errors import InvalidArgument, InvalidState, KernelError, NotModelled, WrongType
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.machine.core import LeaveKernel, running_core
from pyshmem.machine.cube import result_line
from pyshmem.machine.layouts import LINES, nd, nz
from pyshmem.memory.dtypes import int32
from pyshmem.memory.pointers import Pointer, is_local

__all__ = ["Matmul", "register_matmul"]
__tracebackhide__ = True

_ATOMICS = (None, "add", "max", "min")
_MOST_MATMULS = 4


class MatrixOffset(NamedTuple):
    """Where a tile lies in a core's part of C. `row` and `col` count tiles, and the rest elements."""

    offset: int
    row: int
    col: int
    height: int
    width: int


class Iteration:
    """What `iterate` returns: true if it computed a tile. Looping over it counts that tile and computes the rest."""

    def __init__(self, advance: Callable[[], bool]) -> None:
        self._advance, self._computed = advance, advance()

    def __bool__(self) -> bool:
        return self._computed

    def __iter__(self) -> Iterator[int]:
        count = 0
        while self._computed:
            yield number(count, int32)
            count, self._computed = count + 1, self._advance()

    def __enter__(self) -> NoReturn:
        raise InvalidState(
            "`with matmul.iterate()` is a loop only in an @asc.jit function whose source can be read",
            fix="write `for count in matmul.iterate():`",
        )

    def __exit__(self, *error: object) -> None: ...


class Matmul(MatmulSetup):
    """Register it, set its tensors, then call `iterate_all`, or `iterate` and `get_tensor_c` for each tile.

    Every call has finished when it returns, so `sync=False` changes only which calls are allowed.
    """

    _tile: Tile | None = None
    _tile_sums: Held | None = None  # what L0C holds
    _fetched = False
    _batches_fetched = 0

    def _restart(self) -> None:
        self._tiles: Iterator[Tile] | None = None

    def iterate(
        self, en_partial_sum: bool = False, sync: bool = True, local_c_matrix: LocalTensor | None = None
    ) -> Iteration:
        """Compute the next base_m x base_n tile. `with mm.iterate() as count:` runs its body for every tile."""
        if self._config.schedule_type == ScheduleType.OUTER_PRODUCT:
            raise NotModelled("iterate with ScheduleType.OUTER_PRODUCT is not modelled", fix="use iterate_all")
        self._check_layouts("iterate")
        own = None if local_c_matrix is None else self._output("iterate", local_c_matrix, "L0C")
        return Iteration(lambda: self._advance(bool(en_partial_sum), own))

    def get_tensor_c(self, *args: Any, **keywords: Any) -> GlobalTensor | None:
        """`get_tensor_c(tensor, en_atomic=0, en_sequential_write=False, sync=True, optional_tensor=None)`.

        The tile goes to its place in C, or densely to the tensor's start if sequential. With no tensor and
        `sync=False`, it goes to the workspace, and the call returns that.
        """
        if "tensor" in keywords or (args and not isinstance(args[0], int)):
            self._fetch(*args, **keywords)
            return None
        return self._fetch_to_workspace(*args, **keywords)

    def async_get_tensor_c(self, c: LocalTensor) -> None:
        self._fetch(c, 0, True, False)

    def get_offset_c(self) -> MatrixOffset:
        plan, (row, column, rows, columns) = self._plan, self._last_tile("get_offset_c")[0]
        offset = row * (plan.org_kc or plan.org_n) + column
        values = offset, row // plan.base[0], column // plan.base[1], rows, columns
        return MatrixOffset(*[number(value, int32) for value in values])

    def iterate_all(
        self,
        tensor: Tensor,
        en_atomic: int = 0,
        sync: bool = True,
        en_sequential_write: bool | None = None,
        wait_iterate_all: bool | None = None,
        fake_msg: bool | None = None,
    ) -> None:
        """Compute this core's whole part. `en_atomic` is 1 to add to C, 2 to keep the maximum, 3 the minimum."""
        call, plan = "iterate_all", self._plan
        target = self._output(call, tensor)
        atomic = self._atomic(call, en_atomic, tensor)
        if wait_iterate_all and sync:
            raise InvalidArgument("iterate_all takes wait_iterate_all=True only with sync=False")
        self._check_layouts(call)
        if isinstance(tensor, LocalTensor):
            if not sync:
                self._waits.warn_of_local_target(call)
        elif wait_iterate_all:
            self._waits.promise(call, "wait_iterate_all")
        if self._is_idle or fake_msg:  # with fake_msg, a core with no work keeps step with its neighbour
            return
        part = Tile(0, 0, plan.m, plan.n)
        result = self._result(call, self._multiply(call, part, Batch()), part)
        if not en_sequential_write:
            self._store(call, self._placed(target).window(*part), result, atomic)
        for row, column, rows, columns in plan.tiles() if en_sequential_write else ():
            tile = result.part(row, column, rows, columns)
            self._store(call, self._packed(target, rows, columns), tile, atomic)
            target += self._packed_size(rows, columns)
        self._restart()

    def iterate_batch(self, tensor: Tensor, *args: Any, **keywords: Any) -> None:
        """`iterate_batch(tensor, batch_a, batch_b, en_sequential_write, matrix_stride_a=0, matrix_stride_b=0, ...)`.

        The smaller batch is broadcast. In `iterate_batch(tensor, en_partial_sum, en_atomic, en_sequential_write, ...)`
        the counts come from the tiling or from `set_batch_num`.
        """
        if "batch_a" in keywords or (args and args[0] and not isinstance(args[0], bool)):
            self._counted_batch(tensor, *args, **keywords)
        else:
            self._tiled_batch(tensor, *args, **keywords)

    def iterate_n_batch(
        self,
        batch_loop: int,
        batch_a: int,
        batch_b: int,
        en_sequential_write: bool,
        matrix_stride_a: int = 0,
        matrix_stride_b: int = 0,
        matrix_stride_c: int = 0,
        sync: bool = True,
        wait_iterate_batch: bool = False,
    ) -> None:
        """`batch_loop` batches, one after another, into the workspace."""
        call, strides = "iterate_n_batch", (matrix_stride_a, matrix_stride_b)
        if not self._config.is_n_batch:
            raise InvalidState("iterate_n_batch needs a MatmulConfig with is_n_batch=True")
        target, loops = self._workspace_for(call), whole_number(batch_loop, "iterate_n_batch's batch_loop")
        self._batches(call, target, loops, (batch_a, batch_b), strides, bool(en_sequential_write), None)
        self._batches_fetched = 0
        self._waits.start_batches(call, loops, sync, wait_iterate_batch)

    def get_batch_tensor_c(self, *args: Any, **keywords: Any) -> GlobalTensor | None:
        """`get_batch_tensor_c([tensor, ]batch_a, batch_b, en_sequential_write=False, sync=False)`.

        The next batch of `iterate_n_batch`: copied to a local tensor, or returned as a part of the workspace.
        """
        call = "get_batch_tensor_c"
        if "tensor" not in keywords and not (args and isinstance(args[0], Tensor)):
            return self._next_batch(*args, **keywords)
        target = self._output(call, keywords.pop("tensor") if "tensor" in keywords else args[0], "UB")
        first, kind = self._batches_fetched, self._types["c"]
        batch = self._next_batch(*args[1:], **keywords)
        source = Matrix(batch.pointer, nd(1, int(batch.size or 0)))
        if kind.layout in (LayoutMode.BSNGD, LayoutMode.SBNGD):  # the target gets the workspace's gaps between rows
            start, layout = self._placed(self._workspace_for(call), first)
            columns = (self._batches_fetched - first) * self._plan.n
            source = Matrix(start, nd(self._plan.m, columns, layout.offset(1, 0)))
        values = Held(read(self._core, call, source), Recipe.of(source))
        write(self._core, call, Matrix(target, source.layout), values)
        return None

    def wait_iterate_all(self) -> None:
        """Nothing is left to wait for here, but hardware needs the call."""
        self._waits.wait("wait_iterate_all")

    def wait_iterate_batch(self) -> None:
        """As `wait_iterate_all`."""
        self._waits.wait("wait_iterate_batch")

    def wait_get_tensor_c(self) -> None:
        """Nothing is left to wait for."""

    def end(self) -> None:
        self._tile = self._tile_sums = None
        self._restart()

    def _check_layouts(self, call: str) -> None:
        a, b, c = (self._types[role].layout for role in "abc")
        if call == "iterate_n_batch":
            fits = LayoutMode.NONE not in (a, b) and LayoutMode.NORMAL not in (a, b, c)
            needs = "the layout BSNGD, SBNGD or BNGS1S2"
        elif call == "iterate_batch":
            fits, needs = LayoutMode.NONE not in (a, b), "a layout, such as NORMAL"
        else:
            fits, needs = a is LayoutMode.NONE, f"no layout, as {a.name} is only for batches"
        if not fits:
            warn_hardware(self._core.pe, "matmul-setup", f"on hardware {call} needs MatmulTypes with {needs}")

    def _store(self, call: str, target: Matrix, result: Held, atomic: str | None) -> None:
        """A cube core's own Matmul shares the atomic mode with the kernel. It sets and clears it only for en_atomic."""
        mode = self._core.state_if_used(AtomicMode) if self._core.kind == CUBE else None
        if mode is not None and not is_local(target.pointer.allocation):
            if atomic:
                set_atomic_none()
            else:
                atomic = mode.store_operation(call, target.pointer.dtype)
        write(self._core, call, target, result, atomic)

    def _advance(self, partial: bool, own: Pointer | None) -> bool:
        self._tiles = self._tiles or self._plan.tiles()
        tile = next(self._tiles, None)
        if tile is None or self._is_idle:
            self._restart()
            return False
        in_l0c = None if own is None else Matrix(own, nz(tile.rows, tile.columns, LINES))
        earlier = None
        if partial:
            if in_l0c is not None:
                earlier = read(self._core, "iterate", in_l0c)
            elif self._tile_sums is not None:
                earlier = self._tile_sums.values
            if earlier is None or earlier.shape != (tile.rows, tile.columns):
                raise InvalidState("iterate with en_partial_sum finds no earlier tile of the same size to add to")
        self._tile, self._tile_sums, self._fetched = tile, self._multiply("iterate", tile, Batch(), earlier), False
        if in_l0c is not None:
            write(self._core, "iterate", in_l0c, self._tile_sums)
        return True

    def _last_tile(self, call: str) -> tuple[Tile, Held]:
        if self._tile is None or self._tile_sums is None:
            raise InvalidState(f"{call} finds no tile", fix="call iterate first")
        return self._tile, self._tile_sums

    def _next_result(self, sync: bool) -> tuple[Tile, Held]:
        """One asynchronous `iterate` asks for all tiles, so each asynchronous fetch takes another."""
        if not sync and self._fetched and not (self._tiles and self._advance(False, None)):
            raise InvalidState("get_tensor_c has fetched every tile already, so hardware would wait for ever")
        tile, sums = self._last_tile("get_tensor_c")
        self._fetched = True
        return tile, self._result("get_tensor_c", sums, tile)

    def _fetch(
        self,
        tensor: Tensor,
        en_atomic: int = 0,
        en_sequential_write: bool = False,
        sync: bool = True,
        optional_tensor: LocalTensor | None = None,
    ) -> None:
        call = "get_tensor_c"
        targets = [(self._output(call, tensor), self._atomic(call, en_atomic, tensor))]
        if optional_tensor is not None:
            targets.append((self._output(call, optional_tensor, "UB"), None))
        tile, result = self._next_result(sync)
        for target, atomic in targets:
            matrix = self._packed(target, *tile[2:]) if en_sequential_write else self._placed(target).window(*tile)
            self._store(call, matrix, result, atomic)

    def _fetch_to_workspace(
        self, en_atomic: int = 0, en_sequential_write: bool = False, sync: bool = True
    ) -> GlobalTensor:
        if sync:
            raise InvalidArgument("get_tensor_c without a tensor needs sync=False")
        call, (high, wide, _) = "get_tensor_c", self._plan.base
        target = self._workspace_for(call)
        tile, result = self._next_result(False)
        target += tile.row * round_up(self._plan.n, wide) + tile.column * high
        self._store(call, self._packed(target, *tile[2:]), result, None)
        return GlobalTensor.at(target, self._packed_size(*tile[2:]), TPosition.GM)

    def _counted_batch(
        self,
        tensor: Tensor,
        batch_a: int,
        batch_b: int,
        en_sequential_write: bool,
        matrix_stride_a: int = 0,
        matrix_stride_b: int = 0,
        matrix_stride_c: int = 0,
        en_partial_sum: bool | None = False,
        en_atomic: int | None = 0,
        sync: bool = True,
        wait_iterate_batch: bool | None = None,
    ) -> None:
        call, strides = "iterate_batch", (matrix_stride_a, matrix_stride_b)
        if en_partial_sum:
            raise NotModelled("iterate_batch with en_partial_sum is not modelled", fix="add up with en_atomic=1")
        if wait_iterate_batch and sync:
            raise InvalidArgument("iterate_batch takes wait_iterate_batch=True only with sync=False")
        target, atomic = self._output(call, tensor), self._atomic(call, en_atomic or 0, tensor)
        self._batches(call, target, 1, (batch_a, batch_b), strides, bool(en_sequential_write), atomic)
        if isinstance(tensor, LocalTensor) and not sync:
            self._waits.warn_of_local_target(call)
        elif wait_iterate_batch:
            self._waits.promise(call, "wait_iterate_batch")

    def _tiled_batch(
        self,
        tensor: Tensor,
        en_partial_sum: bool,
        en_atomic: int,
        en_sequential_write: bool,
        matrix_stride_a: int = 0,
        matrix_stride_b: int = 0,
        matrix_stride_c: int = 0,
        sync: bool = True,
    ) -> None:
        strides = matrix_stride_a, matrix_stride_b, matrix_stride_c
        self._counted_batch(tensor, *self._plan.batches, en_sequential_write, *strides, en_partial_sum, en_atomic, sync)

    def _batches(
        self,
        call: str,
        target: Pointer,
        loops: int,
        counts: tuple[int, int],
        strides: tuple[int, int],
        sequential: bool,
        atomic: str | None,
    ) -> None:
        batch_a, batch_b = (whole_number(count, f"a batch count of {call}", 1) for count in counts)
        stride_a, stride_b = (whole_number(stride, f"a matrix stride of {call}") for stride in strides)
        most, part = max(batch_a, batch_b), Tile(0, 0, self._plan.m, self._plan.n)
        if most % min(batch_a, batch_b):
            raise InvalidArgument(f"{call} cannot broadcast between {batch_a} matrices of A and {batch_b} of B")
        self._check_layouts(call)
        for index in range(0 if self._is_idle else loops * most):
            bias = index if self._config.is_bias_batch else 0
            batch = Batch(index * batch_a // most, index * batch_b // most, bias, stride_a, stride_b)
            result = self._result(call, self._multiply(call, part, batch), part)
            if sequential:
                matrix = self._packed(target + index * self._packed_size(*part[2:]), *part[2:])
            else:
                matrix = self._placed(target, index).window(*part)
            self._store(call, matrix, result, atomic)

    def _next_batch(
        self, batch_a: int, batch_b: int, en_sequential_write: bool = False, sync: bool = False
    ) -> GlobalTensor:
        count = whole_number(max(batch_a, batch_b), "a batch count of get_batch_tensor_c", 1)
        size = self._packed_size(self._plan.m, self._plan.n)
        first = self._workspace_for("get_batch_tensor_c") + self._batches_fetched * size
        self._batches_fetched += count
        self._waits.fetch_batch()
        return GlobalTensor.at(first, count * size, TPosition.GM)

    def _output(self, call: str, tensor: Tensor, *memories: str) -> Pointer:
        pointer, _ = operand(call, "tensor", tensor, *(memories or (GM, "L1" if self._core.kind == CUBE else "UB")))
        if pointer.dtype is not self._types["c"].dtype:
            raise WrongType(f"{call} is given a {pointer.dtype} tensor, but C's type is {self._types['c'].dtype}")
        return pointer

    def _atomic(self, call: str, en_atomic: int, tensor: Tensor) -> str | None:
        atomic = _ATOMICS[whole_number(en_atomic, f"{call}'s en_atomic", 0, 3)]
        if atomic and isinstance(tensor, LocalTensor):
            raise InvalidArgument(f"{call} is atomic only into global memory")
        return atomic

    def _workspace_for(self, call: str) -> Pointer:
        if self._workspace is None:
            raise InvalidState(f"{call} needs a workspace for its results", fix="call set_workspace first")
        return self._workspace

    @property
    def _line(self) -> int:
        return result_line(self._types["c"].dtype, self._config.is_enable_channel_split)

    def _placed(self, target: Pointer, index: int = 0) -> Matrix:
        """C, from this core's part on. Local memory holds only that part."""
        plan, in_core = self._plan, is_local(target.allocation)
        shape = (plan.m, plan.n) if in_core else (plan.org_m, plan.org_kc or plan.org_n)
        return stored(target, self._types["c"], shape, self._line, index, 0, plan.heads["c"])

    def _packed(self, target: Pointer, rows: int, columns: int) -> Matrix:
        is_nz = self._types["c"].format is CubeFormat.NZ
        return Matrix(target, nz(rows, columns, self._line) if is_nz else nd(rows, columns))

    def _packed_size(self, rows: int, columns: int) -> int:
        is_nz = self._types["c"].format is CubeFormat.NZ
        return round_up(rows, LINES) * round_up(columns, self._line) if is_nz else rows * columns


def register_matmul(pipe: TPipe, workspace: Any = None, matmul: Any = None, tiling: TCubeTiling | None = None) -> None:
    """Make a Matmul usable. In a mix kernel the cube core stays here to serve the vector cores, and then ends.

    Older pyasc has no `workspace` argument, and that form works too.
    """
    if isinstance(workspace, Matmul):
        matmul, tiling = workspace, tiling if matmul is None else matmul
    if not isinstance(pipe, TPipe) or not isinstance(matmul, Matmul):
        raise WrongType("register_matmul is called as register_matmul(pipe, workspace, matmul[, tiling])")
    core = running_core()
    if not core.launch.cubes_per_block:
        raise KernelError(
            f"register_matmul needs a cube core, but the kernel's type is {core.launch.kernel_type.name}",
            fix="leave kernel_type out, or use matmul_cube_only=True",
        )
    registered: set[Matmul] = core.state(_Registered)
    registered.add(matmul)
    if len(registered) > _MOST_MATMULS:
        raise KernelError(f"a kernel may register at most {_MOST_MATMULS} Matmul objects")
    if core.launch.is_mix and not core.launch.matmul_cube_only:
        take_matmul_flags(core, len(registered))
        if core.kind == CUBE:
            raise LeaveKernel
    matmul._registered = True
    if core.launch.is_widened and core.sub_block:
        matmul._is_barred = True
        return
    config = matmul._config
    if tiling is not None:
        matmul.init(tiling)
    elif config.single_core_m and config.single_core_n and config.single_core_k:  # it needs no other tiling
        matmul.init(MatmulApiStaticTiling())


class _Registered(set[Matmul]):
    """The Matmul objects of one core."""
