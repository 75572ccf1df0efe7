"""Every synchronising primitive of every front end, and the moves that relays put around them."""

from support.relays import launches
from support.relays.programs import Agent, Family, Move, Primitive, copies

PIPES = ("MTE2", "V", "MTE3")
# Atomics never race, so each kind has a word of its own. Otherwise the result would depend on who comes first.
FETCHED_WORD, ADDED_WORD, SET_WORD = 0, 1, 2
THREE = 0x40400000  # as float32, so that a product with the identity copies it


def adds_one(target, source):
    target[:] = source + 1


def fills(target, source):
    target[:] = THREE


def copies_a_word(target, source):
    target[0] = source[FETCHED_WORD]


def counts(target, source):
    target[ADDED_WORD] += 1


def sets_a_word(target, source):
    target[SET_WORD] = THREE


def copies_and_counts(target, source):
    copies(target, source)
    counts(target, source)


def by(role, text, fits, **more):
    return Primitive([(role, text)], fits, **more)


def signalled(send, receive, fits, **more):
    return Primitive([("giver", send), ("taker", receive)], fits, **more)


def option(fits, **options):
    return Primitive([], fits, tuple(options.items()))


def always(gap):
    return True


def on(engine):
    return lambda gap: gap.late == engine


def between(first, second):
    return lambda gap: gap.giver == gap.taker and (gap.first, gap.second) == (first, second)


def two_pipes(gap):
    return gap.giver == gap.taker and gap.first in PIPES and gap.first != gap.second


def one_kernel(gap):
    return gap.giver.stage == gap.taker.stage


def vectors(gap):
    return gap.giver.unit[0] == gap.taker.unit[0] == "v" and one_kernel(gap)


def from_a_pipe(gap):
    return vectors(gap) and gap.first in PIPES


def to_the_cube(gap):
    return gap.taker.unit == "cube"


# Moves on a core


def nbi(engine, verb):
    """Between global buffers. MTE has a staging buffer for each direction, so that a put and a get can overlap."""
    operands = ("far", "near") if verb == "put" else ("near", "far")
    buffer = f"scratch({1 + (verb == 'put')})"
    text = f"device.aclshmemx_{engine.lower()}_{verb}_nbi({{dst}}, {{src}}, {buffer}, SIZE, {{pe}}, 0)"
    return Move(text, *operands, "MTE3" if engine == "MTE" else "S", engine)


def atomic(engine, name, word, value, effect):
    text = f"device.aclshmemx_{engine.lower()}_atomic_{name}({{dst}}[{word}:], {value}, {{pe}})"
    return Move(text, "far", "", "MTE3" if engine == "MTE" else "S", engine, effect)


def one_word(value):
    return Move(f"gm({{dst}}).set_value(0, {value})", "near", "near", effect=copies_a_word)


MTE_MOVES = {
    "get_nbi to UB": Move("device.aclshmem_int32_get_nbi({dst}, {src}, SIZE, {pe})", "ub", "far", "MTE2", "MTE"),
    "put_nbi from UB": Move("device.aclshmem_int32_put_nbi({dst}, {src}, SIZE, {pe})", "far", "ub", "MTE3", "MTE"),
    "put_nbi": Move("device.aclshmem_int32_put_nbi({dst}, {src}, SIZE, {pe})", "far", "near", "MTE3", "MTE"),
    "mte_get_nbi": nbi("MTE", "get"),
    "mte_atomic_add": atomic("MTE", "add", ADDED_WORD, 1, counts),
}
ENGINE_MOVES = {
    "mte_put_nbi": nbi("MTE", "put"),
    "mte_atomic_set": atomic("MTE", "set", SET_WORD, THREE, sets_a_word),
    **{f"{engine} {verb}_nbi": nbi(engine, verb) for engine in ("SDMA", "ROCE", "UDMA") for verb in ("put", "get")},
    **{f"{engine} atomic_add": atomic(engine, "add", ADDED_WORD, 1, counts) for engine in ("ROCE", "UDMA")},
    "blocking put": Move("device.aclshmem_int32_put({dst}, {src}, SIZE, {pe})", "far", "near", "MTE2"),
    "blocking get": Move("device.aclshmem_int32_get({dst}, {src}, SIZE, {pe})", "near", "far", "MTE2"),
}
COPIES = {
    "copy out": Move("asc.data_copy(gm({dst}), {src}, SIZE)", "near", "ub", "MTE3"),
    "copy in": Move("asc.data_copy({dst}, gm({src}), SIZE)", "ub", "near", "MTE2"),
    "adds": Move("asc.adds({dst}, {src}, 1, SIZE)", "ub", "ub", "V", effect=adds_one),
    "duplicate": Move(f"asc.duplicate({{dst}}, {THREE}, SIZE)", "ub", "", "V", effect=fills),
}
SCALAR_MOVES = {
    "load from UB": Move("gm({dst}).set_value(0, {src}.get_value(0))", "near", "ub", effect=copies_a_word),
    "load": one_word("gm({src}).get_value(0)"),
    "g": one_word("device.aclshmem_int32_g({src}, 0)"),
    "atomic_fetch": one_word("device.aclshmem_int32_atomic_fetch({src}, 0)"),
}


def on_the_cube(text):
    return Move(text, "near", "near", "MTE2", units="c")


# Ascend C

QUEUES = {("MTE2", "V"): ("GM", "VECIN"), ("V", "MTE3"): ("VECOUT", "GM"), ("MTE2", "MTE3"): ("VECIN", "VECOUT")}
WORKSPACES = "gm(words[{n}]), scratch(3)"
FLAG = by("giver", "flag('{first}_{second}')", two_pipes)
DRAIN = by("giver", "asc.pipe_barrier(Pipe.PIPE_ALL)", on("MTE"))
PIPE_BARRIER = by("giver", "asc.pipe_barrier(Pipe.PIPE_{first})", lambda gap: gap.first == gap.second in PIPES)


def cross_core_flags(set_text, wait_text):
    """In every mode. The texts take the flag, the mode and the pipe."""

    def up(role, mode, pipe="{first}", flag="{n}"):
        return role, set_text % {"flag": flag, "mode": mode, "pipe": pipe}

    def down(role, mode, pipe="{second}", flag="{n}"):
        return role, wait_text % {"flag": flag, "mode": mode, "pipe": pipe}

    givers, takers = ("{n} + 16 * ('{gap." + who + ".unit}' == 'v1')" for who in ("giver", "taker"))
    return {
        "mode 0": Primitive([up("vectors", 0), down("vectors", 0)], from_a_pipe),
        "mode 1": Primitive([up("vectors", 1), down("vectors", 1)], from_a_pipe),
        "mode 2 to the cube": Primitive([up("vectors", 2), down("cube", 2)], to_the_cube),
        "mode 4 to the cube": Primitive([up("giver", 4), down("cube", 4, flag=givers)], to_the_cube),
        "mode 2 and back": Primitive(
            [up("vectors", 2), down("cube", 2, "FIX"), up("cube", 2, "FIX"), down("vectors", 2)], from_a_pipe
        ),
        "mode 4 and back": Primitive(
            [up("giver", 4), down("cube", 4, "FIX", givers), up("cube", 4, "FIX", takers), down("taker", 4)],
            from_a_pipe,
        ),
    }


ONE_BLOCK = [Agent(0, "v0"), Agent(0, "v1"), Agent(0, "cube")]
ASCEND_C = Family(
    ONE_BLOCK,
    COPIES
    | MTE_MOVES
    | SCALAR_MOVES
    | {
        "mmad and flags": on_the_cube("by_mmad({dst}, {src}, 0)"),
        "mmad and the unit flag": on_the_cube("by_mmad({dst}, {src}, 3)"),
        "Blaze": on_the_cube("by_blaze({dst}, {src})"),
        "Matmul": Move("by_matmul({dst}, {src})", "near", "near", "MTE2"),
    },
    {
        "flag": FLAG,
        "pipe_barrier": PIPE_BARRIER,
        "pipe_barrier(PIPE_ALL)": DRAIN,
        "TPipe.destroy": by("giver", "asc.TPipe().destroy()", on("MTE")),
        "data_sync_barrier": by("giver", "asc.data_sync_barrier(asc.MemDsbT.ALL)", always),
        "dcci": by("giver", "dcci(g[0])", always),
        "dcci of a line": by("giver", "dcci(g[{gap.earlier.target.number}], 'SINGLE_CACHE_LINE')", always),
        "auto_sync": option(lambda gap: gap.giver == gap.taker and gap.second == "S", auto_sync=True),
        "insert_sync": option(two_pipes, insert_sync=True),
        **{
            f"{'reuse' if reuses else 'enque'} from {first} to {second}": by(
                "giver", f"through_a_queue(*{positions}, {reuses})", between(first, second)
            )
            for pipes, positions in QUEUES.items()
            for reuses, (first, second) in enumerate([pipes, pipes[::-1]])
            if first != "V"  # nothing on V lands late
        },
    },
    {
        "sync_all": by("all", "asc.sync_all()", vectors),
        "sync_all with the cube": by("all", "asc.sync_all(is_aiv_only=False)", always),
        "sync_all in software": by("vectors", f"asc.sync_all({WORKSPACES})", vectors),
        "ib_set": signalled(f"asc.ib_set({WORKSPACES}, 0, 0)", f"asc.ib_wait({WORKSPACES}, 0, 0)", vectors),
        "notify_next_block": Primitive(
            [("giver", f"asc.notify_next_block({WORKSPACES})"), ("taker", f"asc.wait_pre_block({WORKSPACES})")],
            lambda gap: (gap.giver.unit, gap.taker.unit) == ("v0", "v1"),
        ),
        **cross_core_flags(
            "asc.cross_core_set_flag(%(flag)s, %(mode)s, Pipe.PIPE_%(pipe)s)",
            "asc.cross_core_wait_flag(%(flag)s, %(mode)s, Pipe.PIPE_%(pipe)s)",
        ),
    },
    "device.aclshmem_quiet()",
    launches.ascend_c,
)

# ACLSHMEM, whose waits and tests are the same in a kernel and on the host

WAITS = {
    "signal_wait_until": "API.aclshmem_signal_wait_until({word}, GE, 1)",
    "wait": "API.aclshmem_int32_wait({word}, 0)",
    "wait_until": "API.aclshmem_int32_wait_until({word}, GE, 1)",
    "wait_until_all": "API.aclshmem_int32_wait_until_all({word}, 1, None, GE, 1)",
    "wait_until_all_vector": "API.aclshmem_int32_wait_until_all_vector({word}, 1, None, GE, [1])",
    "test": "while not API.aclshmem_int32_test({word}, GE, 1): pass",
    "test_all_vector": "while not API.aclshmem_int32_test_all_vector({word}, 1, None, GE, [1]): pass",
}
for suffix, value in (("", 1), ("_vector", [1, 1])):
    for verb in ("wait_until", "test"):
        name = f"{verb}_any{suffix}"
        WAITS[name] = f"while API.aclshmem_int32_{name}({{word}}, 2, None, GE, {value}): pass"
        name = f"{verb}_some{suffix}"
        WAITS[name] = f"while not API.aclshmem_int32_{name}({{word}}, 2, np.zeros(2, int), None, GE, {value}): pass"
WAIT, HOST_WAIT = (WAITS["signal_wait_until"].replace("API", api) for api in ("device", "host"))
SIGNAL = "device.aclshmemx_signal_op({word}, 1, SET, {to})"
KEEP = "device.aclshmem_int32_get({seen}, {inbox}, SIZE, {to})"
MEETINGS = ["aclshmem_barrier_all()", "aclshmem_barrier(WORLD)", "aclshmem_sync_all()", "aclshmem_sync(WORLD)"]
ROCE_MEETINGS = ["barrier_all()", "barrier(WORLD)", "sync_all()", "team_sync(WORLD)"]

ACLSHMEM = Family(
    [Agent(pe, unit) for pe in range(2) for unit in ("v0", "v1")],
    COPIES | MTE_MOVES | ENGINE_MOVES,
    {
        "flag": FLAG,
        "quiet": by("giver", "device.aclshmem_quiet()", on("MTE")),
        "fence": by("giver", "device.aclshmem_fence()", on("MTE")),
        "mte_quiet": by("giver", "device.aclshmemx_mte_quiet()", on("MTE")),
        "sdma_quiet": by("giver", "device.aclshmemx_sdma_quiet(scratch(), 0)", on("SDMA")),
        "roce_quiet": by("giver", "device.aclshmemx_roce_quiet({gap.earlier.pe})", on("ROCE")),
        "udma_quiet": by("giver", "device.aclshmemx_udma_quiet({gap.earlier.pe})", on("UDMA")),
    },
    {
        **{name: signalled(SIGNAL, text.replace("API", "device"), always) for name, text in WAITS.items()},
        **{
            text: by("all", f"device.{text}", always)
            for text in [*MEETINGS, "aclshmemx_barrier_all_vec()", "aclshmemx_barrier_vec(WORLD)"]
        },
        **{
            f"roce_{text}": by(
                "each PE's giver",
                f"device.aclshmemx_roce_{text}",
                lambda gap: gap.giver.unit == gap.taker.unit == "v0" and gap.late == "ROCE",
            )
            for text in ROCE_MEETINGS
        },
        "signal ADD": signalled(SIGNAL.replace("SET", "ADD"), WAIT, always),
        "a poll with g": signalled(SIGNAL, "poll_with_g({word}, {to})", always),
        "a polled status block": signalled("write_status({word}, {to})", "poll_status({word})", always),
        "p": signalled("device.aclshmem_int32_p({word}, 1, {to})", WAIT, always),
        **{
            f"{engine} {name} as a signal": signalled(
                f"device.aclshmemx_{engine}_atomic_{name}({{word}}, 1, {{to}})", WAIT, always
            )
            for engine in ("mte", "roce", "udma")
            for name in ("add", "swap")
        },
        **{
            f"polling with {name}": signalled(SIGNAL, f"while not device.aclshmem_int32_atomic_{name}: pass", always)
            for name in ("fetch({word}, {to})", "fetch_add({word}, 0, {to})", "compare_swap({word}, 1, 2, {to})")
        },
        **{
            name: signalled(
                f"device.aclshmem_int32_{name}({{inbox}}, {{constant}}, SIZE, {{word}}, 1, {operation}, {{to}})",
                f"{WAIT}; {KEEP}",
                always,
                has_payload=True,
            )
            for name, operation in (("put_signal", "SET"), ("put_signal_nbi", "ADD"))
        },
        "udma_put_signal_nbi": signalled(
            "device.aclshmemx_udma_put_signal_nbi({inbox}, {constant}, SIZE, {word}.view(np.uint64), 1, {to})",
            f"device.aclshmem_uint64_wait_until({{word}}.view(np.uint64), GE, 1); {KEEP}",
            always,
            has_payload=True,
        ),
    },
    "quiet_every_engine()",
    launches.vector_cores,
)

# PyPTO Pro


def in_threads(text, effect=copies):
    return Move(text.replace("DST", "address({dst})").replace("SRC", "address({src})"), "near", "near", "V", "", effect)


def through_simt(word):
    return signalled(
        f"sync('{{first}}', 'V'); announce[1](address({word}))",
        f"await_announcement[1](address({word})); pl.system.bar_all()",
        lambda gap: from_a_pipe(gap) and gap.first != "V",
    )


PYPTO = Family(
    ONE_BLOCK,
    {
        "store": Move("pl.store(matrix({dst}), {src}, [0, 0])", "near", "ub", "MTE3"),
        "load": Move("pl.load({dst}, matrix({src}), [0, 0])", "ub", "near", "MTE2"),
        "add": Move("pl.add({dst}, {src}, 1)", "ub", "ub", "V", effect=adds_one),
        "element": Move("matrix({dst})[0, 0] = {src}[0, 0]", "near", "ub", effect=copies_a_word),
        **MTE_MOVES,
        "matmul and barriers": on_the_cube("by_pypto({dst}, {src}, False)"),
        "matmul and the unit flag": on_the_cube("by_pypto({dst}, {src}, True)"),
        **{
            f"SIMT {meeting}": in_threads(f"copy_and_count[SIZE](DST, SRC, {meeting!r})", adds_one)
            for meeting in ("syncthreads", "block", "partition", "coalesced")
        },
        "threadfence_block": in_threads(
            f"last_thread_counts[SIZE](DST, SRC, {ADDED_WORD}, address(np.zeros(SIZE, np.int32)))", copies_and_counts
        ),
        "SIMT atomic_add": in_threads(f"add_atomically[1](DST, {ADDED_WORD})", counts),
        "SIMT put": in_threads("put_as_a_block[64](DST, SRC)"),
        "SIMT get": in_threads("get_as_a_warp[32](DST, SRC)"),
    },
    {
        "sync_src": by("giver", "sync('{first}', '{second}')", two_pipes),
        "mutex": by("giver", "hold_mutex('{first}'); hold_mutex('{second}')", two_pipes),
        "auto mutex": by("giver", "use_a_guarded_tile({constant}, {n})", between("MTE2", "V")),
        "bar_all": by("giver", "pl.system.bar_all()", on("MTE")),
        "bar_mte2": by("giver", "pl.system.bar_mte2()", between("MTE2", "MTE2")),
        "bar_mte3": by("giver", "pl.system.bar_mte3()", between("MTE3", "MTE3")),
        "bar_v": by("giver", "pl.system.bar_v()", lambda gap: gap.giver.unit != "cube"),
        "dcci": by("giver", "pl.system.dcci(matrix(g[0]))", always),
    },
    {
        "sync_all": by("all", "pl.system.sync_all()", always),
        "sync_all of vectors": by("all", "pl.system.sync_all(core_type=pl.SyncCoreType.AIV_ONLY)", vectors),
        "threadfence": through_simt("private[{n}]"),
        "threadfence on symmetric memory": through_simt("{word}"),
        **cross_core_flags(
            *(
                f"pl.system.{verb}_cross_core(pipe=pl.PipeType.%(pipe)s, event_id=%(flag)s, "
                "sync_mode=pl.CrossCoreSyncMode(min(%(mode)s, 3)))"
                for verb in ("set", "wait")
            )
        ),
    },
    "device.aclshmem_quiet()",
    launches.pypto,
)

# SuperKernel


def crosses(gap):
    return gap.giver.stage != gap.taker.stage


def early_start(api, sets, waits):
    lines = [("all", f"{api}.set_next_task_start()")] * sets + [("next", f"{api}.wait_pre_task_end()")] * waits
    return Primitive(lines, crosses, (("first_mask", 2 * sets), ("second_mask", 1 * waits)))


SUPERKERNEL = Family(
    [Agent(0, unit, stage) for stage in range(2) for unit in ("v0", "v1")],
    COPIES | MTE_MOVES | {"load": SCALAR_MOVES["load"]},
    {
        "flag": FLAG,
        "pipe_barrier(PIPE_ALL)": DRAIN,
        "insert_sync in the second kernel": option(crosses, insert_sync=True),
    },
    {
        "sync_all": by("all", "asc.sync_all()", one_kernel),
        "boundary": option(crosses),
        "boundary without dcci": option(crosses, first_mask=4),
        "debug_sync_all": option(crosses, debug_sync_all=True),
        "set_next_task_start": early_start("asc", True, False),
        "wait_pre_task_end": early_start("asc", False, True),
        "early start on both sides": early_start("pl.system", True, True),
    },
    "device.aclshmem_quiet()",
    launches.superkernel,
)

# The host

ON_TWO_HOSTS = [Agent(pe, "host") for pe in range(2)]


def on_the_host(text, target, source, late="", effect=copies):
    return Move(text, target, source, "", late, effect, "h")


def on_a_stream(text, target, source, late=""):
    return Move(text, target, source, "", late, copies, "s")


def hosts(gap):
    return gap.giver.unit == gap.taker.unit == "host"


def one_context(context):
    def move(call, arguments, target, source, late=context, effect=copies):
        return on_the_host(f"shmem.{call}({arguments}, {{pe}}, ctx={context})", target, source, late, effect)

    return {
        f"put on {context}": move("put", "{dst}, {src}", "far", "near"),
        f"put_nbi on {context}": move("put_nbi", "{dst}, {src}", "far", "near"),
        f"get_nbi on {context}": move("get_nbi", "{dst}, {src}", "near", "far"),
        f"get on {context}": move("get", "{dst}, {src}", "near", "far", ""),
        f"atomic_inc on {context}": move("atomic_inc", f"{{dst}}[{ADDED_WORD}:][:1]", "far", "", effect=counts),
        f"atomic_fetch_nbi on {context}": move(
            "atomic_fetch_nbi", "{dst}[:1], {src}[:1]", "near", "far", effect=copies_a_word
        ),
    }


def numpy_waits():
    yield "signal_wait_until", "shmem.signal_wait_until({word}[:1], '>=', 1)"
    yield "signal_fetch", "while not shmem.signal_fetch({word}[:1]): pass"
    yield "atomic_fetch", "while not shmem.atomic_fetch({word}[:1], {to}): pass"
    yield "atomic_compare_swap", "while not shmem.atomic_compare_swap({word}[:1], 1, 2, {to}): pass"
    yield "wait_until", "shmem.wait_until({word}[:1], '>=', 1)"
    yield "test", "while not shmem.test({word}[:1], '>=', 1): pass"
    for suffix, value in (("", 1), ("_vector", [1])):
        for which, failure in (("all", "is False"), ("any", "is None"), ("some", "== []")):
            for name in (f"wait_until_{which}{suffix}", f"test_{which}{suffix}"):
                yield name, f"while shmem.{name}({{word}}[:1], '>=', {value}) {failure}: pass"


def sent_to_the_taker(context):
    """Only then can a fence stand in for a quiet."""
    return lambda gap: gap.late == context and gap.earlier.target == gap.later.source and gap.earlier.pe == gap.taker.pe


def fenced_signals():
    for context, fence in (("None", "shmem.fence()"), ("ctx", "ctx.fence()")):
        for call, value in (("atomic_set", 1), ("atomic_add", 1), ("atomic_swap", 1), ("put", "np.ones(1, np.int32)")):
            send = f"{fence}; shmem.{call}({{word}}[:1], {value}, {{to}}, ctx={context})"
            yield f"{fence} and {call}", signalled(send, NUMPY_WAIT, sent_to_the_taker(context))


def under_a_lock(take, give):
    return signalled(
        f"({take})(); shmem.put({{word}}[:2], np.ones(2, np.int32), {{to}}); ({give})()",
        f"await_turn({{word}}, {{to}}, {take}, {give})",
        always,
    )


NOTIFY = "shmem.atomic_set({word}[:1], 1, {to}, ctx if '{gap.late}' == 'ctx' else None)"
NUMPY_WAIT = "shmem.wait_until({word}[:1], '>=', 1)"
COLLECTIVES = {
    "broadcast": "{word}[:2], {constant}[:2], {gap.giver.pe}",
    "allreduce": "{word}[:2], {constant}[:2], 'max'",
    "max_reduce": "{word}[:2], {constant}[:2]",
    "reduce_scatter": "{word}[:1], {constant}[:2], 'max'",
    "allgather": "{word}[:4], {constant}[:2]",
    "collect": "{word}[:4], {constant}[:2]",
    "alltoall": "{word}[:2], {constant}[:2]",
    "alltoalls": "{word}[:2], {constant}[:2], 1, 1, 1",
}
STORE = on_the_host("{dst}[:] = {src} + 1", "near", "near", effect=adds_one)

NUMPY_API = Family(
    ON_TWO_HOSTS,
    {
        "store": STORE,
        **one_context("None"),
        **one_context("ctx"),
        "Blaze with an epilogue": on_the_host(
            "by_blaze_launch({dst}, {src}, per_token_scale=np.ones(16, np.float32))", "near", "near"
        ),
        "Blaze's stream-K": on_the_host(
            "by_blaze_launch({dst}, {src}, policy=blaze.MatmulMultiBlockWithStreamK)",
            "near",
            "near",
        ),
    },
    {
        "quiet": by("giver", "shmem.quiet()", on("None")),
        "fence": by("giver", "shmem.fence()", on("None")),
        "Ctx.quiet": by("giver", "ctx.quiet()", on("ctx")),
        "Ctx.fence": by("giver", "ctx.fence()", on("ctx")),
        "Ctx.destroy": by("giver", "ctx.destroy(); ctx = shmem.Ctx.create()", on("ctx")),
    },
    {
        **{name: signalled(NOTIFY, text, always) for name, text in numpy_waits()},
        **{name: by("hosts", f"shmem.{name}({arguments})", always) for name, arguments in COLLECTIVES.items()},
        **{
            text: by("hosts", text, always)
            for text in (
                "shmem.barrier_all()",
                "shmem.sync_all()",
                "team.sync()",
                "shmem.free(shmem.zeros(1))",
                "comm.Barrier()",
                "comm.sendrecv(0, 1 - shmem.my_pe()); shmem.declare_barrier()",
            )
        },
        **dict(fenced_signals()),
        "a put of one word": signalled("shmem.put({word}[:1], np.ones(1, np.int32), {to})", NUMPY_WAIT, always),
        **{
            name: signalled(
                f"shmem.{name}({{inbox}}, {{constant}}, {{to}}, {{word}}[:1], 1, shmem.SIGNAL_{operation})",
                f"{NUMPY_WAIT}; {{seen}}[:] = {{inbox}}",
                always,
                has_payload=True,
            )
            for name, operation in (("put_signal", "SET"), ("put_signal_nbi", "ADD"))
        },
        "set_lock": under_a_lock("lambda: shmem.set_lock(lock)", "lambda: shmem.clear_lock(lock)"),
        "test_lock": under_a_lock(
            "lambda: insist(lambda: not shmem.test_lock(lock))", "lambda: shmem.clear_lock(lock)"
        ),
        "Lock": under_a_lock("guard.acquire", "guard.release"),
    },
    "shmem.quiet(); ctx.quiet()",
    launches.hosts,
)


def stream_to(unit):
    return lambda gap: gap.giver.unit[0] == "s" and gap.taker.unit[0] == unit and gap.giver.pe == gap.taker.pe


def first_streams(gap):
    return gap.giver.unit == gap.taker.unit == "s0"


def after_an_event(text, unit):
    return signalled("host.aclrtRecordEvent(event, stream)", text, stream_to(unit))


HOST_SIGNAL = "host.aclshmemx_signal_op_on_stream({word}, 1, SET, {to}, stream)"
BYTES = "{dst}, {src}, 4 * SIZE, {pe}, stream"

ACL = Family(
    [*ON_TWO_HOSTS, Agent(0, "s0"), Agent(0, "s1"), Agent(1, "s0")],
    {
        "store": STORE,
        "put_nbi": on_the_host("host.aclshmem_int32_put_nbi({dst}, {src}, SIZE, {pe})", "far", "near", "host"),
        "get_nbi": on_the_host("host.aclshmem_int32_get_nbi({dst}, {src}, SIZE, {pe})", "near", "far", "host"),
        "NumPy's put": on_the_host("shmem.put({dst}, {src}, {pe})", "far", "near", "host"),
        "put": on_the_host("host.aclshmem_int32_put({dst}, {src}, SIZE, {pe})", "far", "near"),
        "get": on_the_host("host.aclshmem_int32_get({dst}, {src}, SIZE, {pe})", "near", "far"),
        "g": on_the_host("{dst}[0] = host.aclshmem_int32_g({src}, {pe})", "near", "far", effect=copies_a_word),
        "putmem_on_stream": on_a_stream(f"host.aclshmemx_putmem_on_stream({BYTES})", "far", "near"),
        "getmem_on_stream": on_a_stream(f"host.aclshmemx_getmem_on_stream({BYTES})", "near", "far"),
        "aclrtMemcpyAsync": on_a_stream(
            "host.aclrtMemcpyAsync({dst}, 4 * SIZE, {src}, 4 * SIZE, host.ACL_MEMCPY_DEVICE_TO_DEVICE, stream)",
            "near",
            "near",
        ),
        **{
            kernel: Move(f"{kernel}[1, stream]({{dst}}, {{src}}, {{pe}})", "far", "near", "", "kernel", copies, "hs")
            for kernel in ("put_and_return", "put_by_sdma_and_return")
        },
    },
    {
        "quiet on the default stream": by("giver", "host.aclshmemx_quiet_on_stream()", on("host")),
        "quiet_on_stream": by(
            "taker",
            "host.aclshmemx_quiet_on_stream(stream)",
            lambda gap: gap.late == "host" and gap.taker.unit[0] == "s" and gap.giver.pe == gap.taker.pe,
        ),
    },
    {
        **{
            name: signalled(HOST_SIGNAL, text.replace("API", "host"), lambda gap: gap.taker.unit == "host")
            for name, text in WAITS.items()
        },
        **{text: by("hosts", f"host.{text}", hosts) for text in MEETINGS},
        "aclshmem_malloc": by("hosts", "host.aclshmem_free(host.aclshmem_malloc(8))", hosts),
        "p": signalled("host.aclshmem_int32_p({word}, 1, {to})", HOST_WAIT, hosts),
        **{
            name: signalled(
                f"host.aclshmem_int32_{name}({{inbox}}, {{constant}}, SIZE, {{word}}, 1, ADD, {{to}})",
                f"{HOST_WAIT}; {{seen}}[:] = {{inbox}}",
                hosts,
                has_payload=True,
            )
            for name in ("put_signal", "put_signal_nbi")
        },
        "signal_wait_until_on_stream": signalled(
            HOST_SIGNAL, "host.aclshmemx_signal_wait_until_on_stream({word}, GE, 1, stream)", always
        ),
        **{
            name: by("each PE's giver", f"host.aclshmemx_{name}({arguments}stream)", first_streams)
            for name, arguments in (
                ("barrier_all_on_stream", ""),
                ("barrier_on_stream", "WORLD, "),
                ("handle_wait", "host.aclshmem_handle_t(), "),
            )
        },
        "aclrtSynchronizeStream": by("giver", "host.aclrtSynchronizeStream(stream)", stream_to("h")),
        "aclrtSynchronizeDevice": by("giver", "host.aclrtSynchronizeDevice()", stream_to("h")),
        "aclrtDestroyStream": Primitive(
            [
                ("giver", "host.aclrtRecordEvent(event, stream); other = host.aclrtCreateStream()"),
                ("giver", "host.aclrtStreamWaitEvent(other, event); host.aclrtDestroyStream(other)"),
            ],
            stream_to("h"),
        ),
        "aclrtSynchronizeEvent": after_an_event("host.aclrtSynchronizeEvent(event)", "h"),
        "aclrtQueryEventStatus": after_an_event("while not host.aclrtQueryEventStatus(event): pass", "h"),
        "aclrtStreamWaitEvent": after_an_event("host.aclrtStreamWaitEvent(stream, event)", "s"),
    },
    "host.aclshmemx_quiet_on_stream(stream)",
    launches.hosts,
)

FAMILIES = {
    "Ascend C": ASCEND_C,
    "ACLSHMEM": ACLSHMEM,
    "PyPTO Pro": PYPTO,
    "SuperKernel": SUPERKERNEL,
    "NumPy API": NUMPY_API,
    "ACL": ACL,
}
