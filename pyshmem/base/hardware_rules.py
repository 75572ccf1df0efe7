"""The one table of what runs here but would fail on an NPU. `python tools/hardware_page.py` makes its page."""

from typing import NamedTuple


class Rule(NamedTuple):
    what: str  # the program's part, then what hardware makes of it
    fix: str
    source: str  # a repository of the vendor's, then its files


SECTIONS: dict[str, dict[str, Rule]] = {
    "State that outlives a launch": {
        "atomic-left-on": Rule(
            "A kernel ends with the atomic mode on. The mode is a register of the core, so the plain stores of a later "
            "kernel that has no TPipe and does not call `init_soc_state` may add to memory instead of overwriting it.",
            "call set_atomic_none() after the last accumulating copy",
            "asc-devkit: SetAtomicAdd.md, InitSocState.md",
        ),
        "mask-left-on": Rule(
            "A vector core ends a kernel in counter mode, or with lanes that `set_vector_mask` has switched off. A "
            "later kernel that has no TPipe and does not call `init_soc_state` may start with that mask. [Two kinds of "
            "mask](#vector-instructions) are not reported.",
            "call set_mask_norm() and reset_mask() before the kernel ends",
            "asc-devkit: SetMaskCount.md, InitSocState.md",
        ),
        "flag-left-up": Rule(
            "A kernel ends while a flag between two pipes is still set, by `set_flag` or by an `enque` with no "
            "`deque`. That can disturb the next kernel on the core, or make it time out. This is an error, unless "
            "`PYSHMEM_LENIENT=1` makes it a warning.",
            "wait for each flag that is set, and deque each tensor that is enqueued, before the kernel ends",
            "asc-devkit: SetFlag-WaitFlag(ISASI).md, the page that specifies NPU architecture 2201",
        ),
        "cross-core-flag-left-up": Rule(
            "A launch ends with a cross-core flag that was set and never waited for. What hardware does after that is "
            "undefined.",
            "give each set of a cross-core flag a wait on every core that receives it",
            "asc-devkit: CrossCoreSetFlag(ISASI).md",
        ),
        "atomic-switched-off": Rule(
            "A copy relies on the atomic mode after a signal ADD, after a GroupBarrier's `arrive` or `wait`, or after "
            "an MTE `atomic_add` of int8, int16, int32, half, bfloat16 or float. These calls switch the mode off, on "
            "hardware and in pyshmem, so the copy overwrites its target.",
            "set the atomic mode again after that call, or call set_atomic_none() if a plain copy is meant",
            "shmem: shmem_device_so.hpp, shmem_device_amo.hpp, shmem_device_mte.hpp; asc-devkit: "
            "kernel_operator_group_barrier_impl.h",
        ),
    },
    "Memory that nobody cleared": {
        "fresh-memory": Rule(
            "Memory from `aclrtMalloc`, `aclshmem_malloc` or `pyshmem.empty` is used as if it were zero. Hardware "
            "leaves old data there. This rule [needs the checker](#fresh-memory).",
            "allocate it with aclshmem_calloc or zeros, or clear it with aclrtMemset and then meet the other PEs at "
            "a barrier",
            "runtime: 11-01_device_memory_malloc_and_free.md; shmem: shmem_mm.cpp",
        ),
    },
    "Barriers and waits": {
        "sync-needs-mix": Rule(
            "An `AIV_ONLY` or `AIC_ONLY` kernel that is not fused into a SuperKernel calls `cross_core_set_flag`. "
            "Hardware starts such a kernel without the unit that counts these flags. On an A2 or A3, `sync_all()` in "
            "such an `AIC_ONLY` kernel counts too. `sync_all()` in an `AIV_ONLY` kernel gets no warning, because the "
            "vendor's samples do that on every chip. In PyPTO, the rule covers only `sync_all` with its default "
            "`core_type`, `MIX`, in a kernel with one kind of section. That call waits for the other kind of core, "
            "unless its soft mode is given a number of cores above 0.",
            "give the kernel a MIX type: KernelType.MIX_AIV_1_0 for vector cores alone, or MIX_AIC_1_0 for cube cores "
            "alone; in PyPTO Pro, call the barrier in a section of each kind, or give it the kernel's own kind of "
            "core, SyncCoreType.AIV_ONLY or AIC_ONLY",
            "asc-devkit: CrossCoreSetFlag(ISASI).md, kernel_operator_sync_impl.h, sync_all.asc; pto-isa: SyncAll.hpp, "
            "syncall_soft.hpp",
        ),
        "cube-sync-all": Rule(
            "A cube core calls Ascend C's `sync_all()`, which is meant for vector cores. A 950's cube cores skip the "
            "call, so there the rule warns in a kernel that has only cube cores. On an A2 or A3 the cube cores wait "
            "for each other in it, so the rule warns if a launch ends and they have not all called it equally often. "
            "There, in a kernel with both kinds of core, each of ACLSHMEM's `_vec` barriers counts as two calls. In a "
            "SuperKernel, each sub-kernel is counted by itself, but over all cube cores of the SuperKernel. PyPTO's "
            "`sync_all` does not count.",
            "call sync_all() only on vector cores, and join the cube cores with a cross-core flag in mode 0 on "
            "PIPE_FIX, in a kernel of a MIX type, such as MIX_AIC_1_0",
            "asc-devkit: SyncAll.md, kernel_operator_sync_impl.h; shmem: shmemi_device_cc.h",
        ),
        "sync-mode": Rule(
            "On a 950, `cross_core_set_flag` follows `PIPE_S` in mode 0, 1 or 2, or uses mode 4 in a kernel that runs "
            "as `MIX_AIC_1_1`. Or a wait hangs because only one of it and its set is in mode 4, which has flags of its "
            "own. Or the compiler leaves a call out: a wait on `PIPE_ALL`, or a cube core's set or wait on "
            "`PIPE_MTE3`. If the kernel has vector cores, and one runs the same line with `PIPE_MTE3`, the rule warns "
            "only if a wait then hangs or the flag stays set. In PyPTO, the rule covers only the wait that hangs "
            "because of its mode. See [the limits](#ascend-c).",
            "give the set and the wait the same mode, and use mode 4 only in a MIX_AIC_1_2 kernel; set the flag on the "
            "pipe that writes the data, such as PIPE_FIX on a cube core; after scalar stores, write them back with "
            "dcci and set the flag on PIPE_MTE3, or on a cube core's PIPE_FIX; wait on the pipe that reads the data, "
            "and never on PIPE_ALL or on a cube core's PIPE_MTE3",
            "asc-devkit: CrossCoreSetFlag(ISASI).md, CrossCoreWaitFlag(ISASI).md, kernel_operator_sync_impl.h, "
            "kernel_event.h",
        ),
        "flag-count": Rule(
            "A core can set a cross-core flag 16 times before the other core has waited for it once. The flag's "
            "counter holds at most 15, so it overflows when the other core is slow. Without the checker, pyshmem sees "
            "this only if the sender does get that far ahead in the run.",
            "have the receiver acknowledge, and wait for that before setting the flag again; on a 950, let each of the "
            "two waits hold PIPE_S, or the pipe of that core's next set",
            "asc-devkit: CrossCoreSetFlag(ISASI).md, CrossCoreWaitFlag(ISASI).md",
        ),
        "no-ffts-config": Rule(
            "On an A2 or A3, a kernel with both cube and vector cores reaches `aclshmem_barrier`, in any of its forms, "
            "without `util_set_ffts_config`, which tells the cores where to meet. The library's header asks for that "
            "call, although some of the vendor's build tools set the address themselves. A kernel of vector cores "
            "alone draws no warning, because one of the vendor's A3 samples leaves the call out there.",
            "pass the host's util_get_ffts_config() to the kernel, and call util_set_ffts_config with it first",
            "shmem: shmem_device_cc.h, shmemi_device_cc.h, hccs_sio_link_perf_kernel.cpp",
        ),
        "barrier-no-quiet": Rule(
            "A core reaches `aclshmem_barrier`, in any of its forms, while a scalar store to symmetric memory is still "
            "in its cache, or while a copy on MTE3 from or to symmetric memory is unfinished. The library's barrier "
            "does not write back the cache, and it waits for the pipes only if it is compiled as a mix kernel. See "
            "[the limits](#open-transfers).",
            "call aclshmem_quiet() before the barrier",
            "shmem: shmemi_device_cc.h",
        ),
        "strided-no-quiet": Rule(
            "After `iput` or `iget`, the same core sets a signal, stores with `p` to a PE that the transfer reads or "
            "writes, or loads an element of the result as a scalar. Unlike other blocking transfers, `iput` and `iget` "
            "may return before their data has arrived. See [the limits](#open-transfers).",
            "call aclshmem_quiet() after the strided transfer",
            "shmem: shmem_device_rma.hpp",
        ),
        "device-sync": Rule(
            "A kernel calls `aclshmem_sync` or `aclshmem_sync_all`. The library declares them, but does not define "
            "them for kernels, so the kernel does not link.",
            "call aclshmem_barrier or aclshmem_barrier_all instead",
            "shmem: shmem_device_cc.h, shmemi_device_cc.h",
        ),
        "early-start-off": Rule(
            "A hand-written sub-function of a SuperKernel makes an early start call that its mask announces, but "
            "without `force=True`, or before `SkInit()` has loaded the early start settings. Older versions of CANN "
            "have no `SkInit()`. There, C++ code stores `SkGetTaskSyncCfg()` in `g_super_kernel_early_start_config`, "
            "which counts too.",
            "pass force=True, and first call SkInit() on the sub-function's SkSystemArgs, or in C++ store its "
            "SkGetTaskSyncCfg() in g_super_kernel_early_start_config",
            "asc-devkit: SetNextTaskStart.md, kernel_operator_sync_impl.h, compile_op.py, and the page of SkSystemArgs "
            "in newer versions",
        ),
        "matmul-not-awaited": Rule(
            "On a vector core, the waits of a Matmul do not match its asynchronous calls. The cube core sets a flag "
            "once for each product into global memory with `wait_iterate_all=True` or `wait_iterate_batch=True`. "
            "Without that argument, an asynchronous `iterate_n_batch` sets it once for each loop, at most 14 times. "
            "The first 14 calls of `get_batch_tensor_c` after an `iterate_n_batch` are waits too. If the kernel ends "
            "with too few waits, it may use a product too early, and the flag stays set. A wait too many may hang. No "
            "wait is possible for a product into a local tensor, so `iterate_all` or `iterate_batch` into one with "
            "`sync=False` draws the warning too. Only a `MIX_AIC_1_2` kernel on a 950 allows that, for `iterate_all` "
            "alone, with a build option that is off by default.",
            "give each product that you wait for a target in global memory and that argument, and call "
            "wait_iterate_all() or wait_iterate_batch() once for each; with get_batch_tensor_c, pass only sync=False, "
            "and fetch once for each loop",
            "asc-devkit: WaitIterateAll.md, WaitIterateBatch.md, matmul_client.h, kernel_utils.h, "
            "matmul_server_impl_c220.h, matmul_server_impl_3510.h; pyasc: language/adv/matmul.py",
        ),
    },
    "Flags that others use": {
        "flag-clash": Rule(
            "A queue, a TPipe, `set_flag` or an ACLSHMEM call sets a flag that is already set, which may hang the "
            "core. A second `set_flag` after a first is an error instead. A cube core's TPipe keeps flags 0 to 2 of "
            "`M_MTE1` set, even after `reset()` has freed these ids, and each `init()` sets them. The TPipe's "
            "`init_buffer` makes a queue of depth 0 keep two ids for each buffer, and sets the backward flag. If such "
            "buffers keep ids of an event and none is free, the rule also warns when a queue or the kernel asks for "
            "one more. The queues of a 950's vector core set no flags. pyshmem follows [only some uses of queues and "
            "pools](#flags-of-queues-and-pools). With its `sync_id`, an MTE transfer between two global buffers sets "
            "`MTE2_MTE3`. It also sets `MTE3_MTE2` if it is an `iput` or `iget`, or is contiguous and longer than its "
            "buffer. An ADD through UB sets `S_MTE3`. SDMA calls set `MTE3_MTE2`. RoCE calls, and [most UDMA "
            "transfers](#engines), set `S_MTE3` and `MTE3_S`.",
            "take event ids from alloc_event_id, and give ACLSHMEM an id of its own as its sync_id; if no id is left, "
            "use fewer queue buffers; on a cube core, call destroy() and init() in place of reset(), and call init() "
            "only after destroy()",
            "asc-devkit: SetFlag-WaitFlag(ISASI).md, kernel_tpipe_impl.h, kernel_tpipe_impl_c310_vec.h; shmem: "
            "shmem_device_mte.hpp, shmem_device_rma.hpp, shmem_device_so.hpp, shmem_device_sdma.hpp, "
            "shmem_device_udma.hpp, rdma_device_backend_in_die.hpp",
        ),
        "cross-core-flag-clash": Rule(
            "A kernel sets a cross-core flag, in Ascend C or PyPTO, and [a table](#flags-that-library-calls-use) lists "
            "that flag for a library call of the same kernel. The vendor advises against that, so the rule also warns "
            "if the two take turns, except where the table says otherwise. In a SuperKernel, each sub-kernel is "
            "checked by itself.",
            "choose an id that the library call does not use, such as 8",
            "asc-devkit: CrossCoreSetFlag(ISASI).md, kernel_operator_sync_impl.h, kfc_register_obj.h; pto-isa: "
            "SyncAll.hpp; shmem: shmemi_device_cc.h",
        ),
        "reserved-event-id": Rule(
            "`set_flag` is given id 6 or 7, and the TPipe has not given out that id for the event. Id 6 is reserved "
            "for the system, and automatic synchronisation uses 7. `V_V` and `FIX_FIX` use no id.",
            "take the id from alloc_event_id or fetch_event_id; in a kernel with no TPipe, use ids 0 to 5",
            "asc-devkit: SetFlag-WaitFlag(ISASI).md",
        ),
        "no-such-event": Rule(
            "`set_flag` is given `M_V`, `V_M`, `MTE1_V` or `V_MTE1` or, on a 950, `MTE3_MTE1`, `MTE1_MTE3` or "
            "`FIX_MTE3`. No core has both of these pipes, so the flag orders nothing.",
            "order the cube core and the vector cores with cross_core_set_flag",
            "asc-devkit: kernel_event.h, the overview of synchronisation within a core",
        ),
    },
    "UB that others use": {
        "staging-holds-data": Rule(
            "A kernel reads a part of UB that an ACLSHMEM call has overwritten, because the call passed its data "
            "through there. If that part is inside MTE's staging buffer, the checker makes this an error. A 2-D copy "
            "needs room for all its rows at once, and `iput` and `iget` need 32 bytes for each element, so both can "
            "write past the end of that buffer. Of another engine's buffer, the first 4 bytes are watched when the "
            "core [sends it a request](#engines). The warning is not given if the kernel has since written to any part "
            "of the tensor's buffer.",
            "keep your data out of the engine's buffer, or move that buffer with a call such as "
            "aclshmemx_set_mte_config; split a long 2-D or strided transfer",
            "shmem: shmem_device_mte.hpp, shmem_device_rma.hpp, shmem_device_sdma.hpp, shmem_device_rdma.hpp, "
            "shmem_device_udma.hpp",
        ),
        "scratch-holds-data": Rule(
            "A kernel reads UB that a call has overwritten, because it was the call's temporary buffer. The calls are "
            "`reduce_sum`, `reduce_max`, `reduce_min`, a full `sort` and [many of `adv`](#vector-instructions). A "
            "later write to any part of a buffer counts as restoring all of it.",
            "give the call a temporary buffer that holds no data that you need afterwards, and that is apart from the "
            "call's operands",
            "asc-devkit: ReduceSum.md, ReduceMax.md, Tanh.md, kernel_operator_vec_reduce_impl.h, "
            "kernel_operator_proposal_impl.h",
        ),
        "scratch-too-small": Rule(
            "The intermediate results of one of those reductions, or of a full `sort`, do not fit between the start of "
            "the temporary tensor and the end of its buffer. Hardware writes past that end.",
            "leave as many bytes as the message says, from the start of the temporary tensor",
            "asc-devkit: ReduceSum.md, ReduceMax.md, kernel_operator_vec_reduce_impl.h, "
            "kernel_operator_proposal_impl.h",
        ),
        "select-scratch": Rule(
            "On an A2 or A3, a kernel reads UB that `select` or `add_deq_relu` has used as working space, which starts "
            "at 184 KiB. A `select` in mode 1 or 2 that is given both `sel_mask` and `src1` writes 64 or 128 bytes "
            "there in normal mode or with a count (otherwise see `counter-mode`), and `add_deq_relu` writes up to 8 "
            "KiB. The call's own sources count as read afterwards, and its result [is not "
            "checked](#vector-instructions). A later write to any part of a buffer counts as restoring all of it.",
            "leave the top 8 KiB of UB free",
            "asc-devkit: Select.md, AddDeqRelu.md, kernel_utils_constants.h, kernel_operator_vec_cmpsel_impl.h, "
            "kernel_operator_vec_binary_impl.h",
        ),
        "cube-transfer": Rule(
            "A cube core makes an ACLSHMEM call that needs UB, which only vector cores have. These are the MTE "
            "transfers between two global buffers, a signal ADD, an MTE `atomic_add` of a type that every chip can "
            "add, the SDMA and RoCE calls, and [most UDMA transfers](#engines). On hardware the call moves no data. "
            "Here it does, so a call that all cores make takes effect more often than on hardware.",
            "make the call under `if asc.ascend_is_aiv()`",
            "shmem: shmem_device_mte.hpp, shmem_device_so.hpp, shmem_device_amo.hpp, shmem_device_sdma.hpp, "
            "shmem_device_udma.hpp, rdma_device_backend_in_die.hpp; asc-devkit: kernel_operator_data_copy_intf_impl.h",
        ),
        "high-ub": Rule(
            "On a 950, the side in UB of an ACLSHMEM put or get ends above 192 KiB. The library takes UB to end there, "
            "and returns without copying.",
            "keep that tensor in the first 192 KiB of UB",
            "shmem: ub2gm/mte/shmem_device_mte.hpp, shmemi_device_common.h",
        ),
    },
    "Engines, peers and teams": {
        "peer-out-of-reach": Rule(
            "On an A2, a call of ACLSHMEM that cannot use RoCE addresses a PE on another host. Such calls are "
            "`put_signal`, `p`, `g`, a signal ADD, atomics, strided and 2-D transfers, transfers from or to UB, the "
            "MTE and SDMA transfers, and barriers. The rule holds for ACLSHMEM's host calls too, but there a transfer "
            "with both strides 1 is contiguous. It does not hold for the NumPy API.",
            "between hosts, enable RoCE, keep both sides symmetric, and use contiguous puts and gets, signal SET, and "
            "the aclshmemx_roce_ transfers and barriers; let only one vector core at a time make these calls, and let "
            "it complete its own transfers with aclshmemx_roce_quiet; before and after a RoCE barrier, join the cores "
            "with sync_all(), or with sync_all(False) if cube cores take part; on the host, replace a barrier by "
            "aclrtSynchronizeDevice(), aclshmemx_handle_wait and aclrtSynchronizeDevice() again. Only the team's "
            "members may call a RoCE barrier or aclshmemx_handle_wait, and with over 40 members these calls disturb "
            "the barriers of other teams",
            "shmem: shmem_device_so.hpp, shmem_device_rma.hpp, shmem_device_amo.hpp, shmem_device_rdma.hpp, "
            "shmemi_device_cc.h, shmemi_device_rma.cpp, mem_entity_default.cpp",
        ),
        "engine-off": Rule(
            "A call uses RoCE, SDMA or UDMA, but ACLSHMEM's init did not start that engine. The init starts only the "
            "first of these three that it is given, in this order. A prefetch is then only skipped. "
            "`aclshmemx_handle_wait` always uses RoCE, and a bitwise atomic needs RoCE or UDMA. A job of one PE starts "
            "none, which is not checked. `pyshmem.init` and the older dialect's init have no such choice, so after "
            "them every engine counts as started.",
            "give option_attr.data_op_engine_type only one of the bits of ROCE, SDMA and UDMA: ROCE between A2 hosts "
            "or for aclshmemx_handle_wait, UDMA for a bitwise atomic, and otherwise the engine that the program names; "
            "then use only that engine's calls and, within a host, the aclshmemx_mte_ calls. On a 950, SDMA serves "
            "only for prefetches, and UDMA cannot address the PE itself",
            "shmem: shmem_init_backend.cpp, mem_entity_default.cpp, shmemi_device_cc.h, shmem_device_amo.hpp",
        ),
        "generic-engine": Rule(
            "A kernel's contiguous put or get between global buffers uses SDMA or UDMA if the init enabled that "
            "engine, and uses RoCE to reach another A2 host. These engines do not accumulate, so the rule warns of "
            "such a call in the atomic mode, or after a library call has switched that mode off. Also, "
            "`aclshmem_quiet` does not complete such an `_nbi` call. See [when that is reported](#engines).",
            "complete an _nbi call with that engine's own quiet; for a plain put, call set_atomic_none() first; to "
            "accumulate, use an aclshmemx_mte_ call, or between A2 hosts put to a spare buffer with the mode off, and "
            "add there",
            "shmem: shmem_device_rma.hpp, shmem_device_mo.hpp",
        ),
        "chip-lacks-it": Rule(
            "The call is an atomic of ACLSHMEM, an engine's call, `scatter`, a sorting instruction or a `reduce_sum` "
            "that the chip does not have. An A2 or A3 has no UDMA, and its only atomic is MTE's `add` of some types. A "
            "950 has no SDMA transfers, and some atomics that name their engine take [fewer "
            "types](shmem.md#atomics-and-engines) there. Its `reduce_sum` does not compile for int32 or uint32. Build "
            "options of the library are not checked.",
            "use a call that the chip has, or choose the right chip with PYSHMEM_CHIP",
            "shmem: shmem_device_amo.h, shmem_device_mte.h, shmem_device_rdma.h, shmem_device_udma.h, "
            "examples/sdma/README.md; asc-devkit: RpSort16.md, kernel_operator_vec_scatter_impl.h, "
            "kernel_operator_vec_reduce_impl.h",
        ),
        "roce-not-symmetric": Rule(
            "The local side of a RoCE transfer is not in the symmetric heap. On an A2, a contiguous put or get to "
            "another host is such a transfer, from a kernel or from ACLSHMEM's host calls.",
            "allocate both sides with aclshmem_malloc",
            "shmem: shmem_device_rdma.h, shmem_host_rma.h",
        ),
        "relay-pe": Rule(
            "The relay of a UDMA relay transfer is the caller or the target, so nothing is sent.",
            "name three different PEs, or use aclshmemx_udma_put_nbi",
            "shmem: shmem_device_udma.h",
        ),
        "udma-to-self": Rule(
            "A UDMA transfer or atomic addresses the PE that calls it, which UDMA does not support. A contiguous put "
            "or get, or a bitwise atomic, counts if the init makes it use UDMA.",
            "for the PE's own memory use an aclshmemx_mte_ call in a kernel, and aclrtMemcpy on the host; build a "
            "bitwise atomic from compare_swap",
            "shmem: shmem_device_udma.hpp, mem_entity_default.cpp",
        ),
        "too-many-teams": Rule(
            "A PE is a member of more than 64 teams, the world included. The library keeps them in a 64-bit mask.",
            "destroy the teams that you no longer need",
            "shmem: shmem_team.cpp",
        ),
        "team-handles": Rule(
            "A barrier is over a team whose members hold different handles for it. Each PE takes its own lowest "
            "free handle. The handle decides where the barrier's words are in memory, so the members never meet.",
            "make and destroy teams so that all members of a new team have the same handles in use",
            "shmem: shmem_team.cpp, shmemi_device_cc.h",
        ),
        "team-handle-reused": Rule(
            "A team has the handle of destroyed teams, in which its members had different numbers of barriers. The "
            "library counts barriers by handle, and never resets the count. So the new team's barriers pass early or "
            "never end. The rule also counts the barriers of a kernel that has only cube cores. Hardware does not, "
            "because ACLSHMEM's barriers need vector cores there: without them, the PEs do not meet.",
            "keep the earlier teams until this one is made, and make sure that all its members have the same handles "
            "in use",
            "shmem: shmem_team.cpp, shmemi_device_cc.h",
        ),
        "nested-split": Rule(
            "A PE splits a team in which its number differs from its number in the world team, and the new team "
            "contains a PE with either world number. The library confuses the two numbers, so the PE joins the wrong "
            "team, joins none, or gets the wrong number in it.",
            "split ACLSHMEM_TEAM_WORLD, with world numbers",
            "shmem: shmem_team.cpp",
        ),
    },
    "Work that the host does not wait for": {
        "null-stream": Rule(
            "The host starts work on the null stream, with `kernel[blocks, None](...)` or an `Async` call. Without "
            "synchronising, it then uses a buffer of that work in `aclrtMemcpy` or `aclrtMemset`. A kernel is taken to "
            "write every buffer that it has as a pointer argument, or as an array that is not a `ConstExpr`. The rule "
            "also warns if the program finalizes or ends first, as the documents do not promise that the work then "
            "completes. In C++, every `<<<...>>>` without a created stream counts. Here, `kernel[blocks](...)` and "
            "pyasc's launches wait for the kernel, and PyPTO Pro's launches are not checked. See [the "
            "limits](#queued-work).",
            "call aclrtSynchronizeStream(None) first",
            "runtime: 11-03_memory_copy_and_set.md, 04_device_management.md",
        ),
        "host-transfer": Rule(
            "`aclrtMemcpy` or `aclrtMemset` uses the target of a blocking get of the host, or overwrites the source of "
            "a blocking put. The library only queues these transfers, on a stream of its own. An `_on_stream` "
            "transfer that is given `None` goes to that stream too, and not to the null stream. See [the "
            "limits](#queued-work).",
            "call aclrtSynchronizeDevice() or the host's aclshmem_barrier_all() after the transfer",
            "shmem: shmem_host_rma.cpp, shmemi_device_rma.cpp",
        ),
    },
    "Numbers and shapes": {
        "narrowed-integer": Rule(
            "An integer loses high bits in a struct's field, or as the id of a cross-core flag in mode 0, 1 or 2. In "
            "mode 4 the rule covers an id that is out of range. A change of sign alone does not count. In C++, [a "
            "field is not checked](cpp.md#differences-from-the-vendors-compiler).",
            "use a wider field or a smaller value, or write the cast if the loss is meant",
            "C's conversions; asc-devkit: CrossCoreSetFlag(ISASI).md, CrossCoreWaitFlag(ISASI).md",
        ),
        "signal-wraps": Rule(
            "An ACLSHMEM signal ADD takes a signal word past the range of int32, so a wait may return too early, or "
            "never. The library's ADD and its `aclshmem_signal_wait_until` know only int32. A uint32 word therefore "
            "counts as int32 too, whichever wait reads it. The NumPy API is not checked.",
            "reset the word between rounds, or add smaller amounts",
            "shmem: shmem_device_so.hpp, shmem_device_p2p_sync.hpp",
        ),
        "size-not-given": Rule(
            "`get_size()` is called on a global tensor whose `set_global_buffer` was given no size. The answer is not "
            "the length of the array: the vendor documents 0.",
            "pass the number of elements to set_global_buffer",
            "asc-devkit: SetGlobalBuffer.md, GetSize.md",
        ),
        "partial-block": Rule(
            "The count of a `data_copy` is not a whole number of blocks, so the last elements are not copied. A block "
            "has 32 bytes, but 128 for the fixpipe buffer, and 64 for the bias table of an A2 or A3. A 950 also needs "
            "an even number of blocks to copy a 4-byte type to its bias table.",
            "between global memory and UB, use data_copy_pad; on other routes, round the length up and make both "
            "buffers that long",
            "asc-devkit: kernel_operator_data_copy_intf_impl.h, dav_3510/kernel_operator_data_copy_impl.h",
        ),
        "rows-in-ub": Rule(
            "A copy of rows assumes a distance between its rows in UB that is no multiple of 32 bytes, but hardware "
            "starts each row at such a multiple. An ACLSHMEM transfer that is given such a distance always counts, "
            "even if the program expects hardware's distance. pyshmem keeps the distance that was given, so the "
            "results can differ. For `data_copy_pad`, [only two cases are noticed](#ascend-c).",
            "copy packed data as one row, or give each row whole 32-byte blocks in UB",
            "asc-devkit: the page of DataCopyPad from UB to global memory; shmem: shmem_device_mte.hpp",
        ),
        "too-many-rows": Rule(
            "A 2-D transfer does not fit between the start of its staging buffer and the end of UB, or has more than "
            "4095 rows. The library does not split it, but moves it with one copy. A kernel's `iput` or `iget` counts "
            "if one of its pieces does not fit there, at 32 bytes for each element. On a 950, the rule also covers a "
            "`data_copy_pad` of more than 4095 blocks, which is an error on other chips.",
            "split the transfer, and call aclshmem_quiet() between pieces that pass through the staging buffer",
            "shmem: shmem_device_mte.hpp, shmem_device_rma.hpp; asc-devkit: the page of DataCopyPad from UB to global "
            "memory, asc_copy_ub2gm_align_arch_3510.md",
        ),
        "ignored-mask": Rule(
            "On an A2 or A3, a `compare` or `compare_scalar` that writes a tensor is given a mask that leaves some "
            "lanes out, or in counter mode a count that its repeats do not hold. Hardware compares all lanes of "
            "`repeat_times` repeats. The mask of a whole repeat never draws the warning. A mask of 0, or one with "
            "`is_set_mask=False`, counts as a placeholder. The form that fills the compare register obeys its mask, "
            "and keeps the register's other bits, [within a limit](#vector-instructions).",
            "give it the mask of a whole repeat and enough repeats, and ignore the bits that you do not need",
            "asc-devkit: Compare.md, Compares.md, asc_lt.md, kernel_operator_vec_cmp_impl.h",
        ),
        "ignored-mask-register": Rule(
            "A call has `is_set_mask=False`, but the library uses the call's own mask or count, and the mask register "
            "holds another. So with `MASK_PLACEHOLDER`, which is 0, the call works on no lane, and in normal mode a "
            "`compare` writes zeros. The calls that are checked are `select`, `reduce_sum` with a count of 0, and a "
            "950's `compare` into a tensor, unless that has a `[low64, high64]` mask in normal mode. In normal mode, a "
            "call whose own mask is the one that you want is right, but still draws the warning if the register holds "
            "another. On a 950, [most masks do not go to the register](ascend-c.md#the-mask-register).",
            "leave out is_set_mask, and use the call's count form, for compare with whole repeats, or give it its real "
            "mask in normal mode",
            "asc-devkit: kernel_operator_vec_cmpsel_intf_impl.h, kernel_operator_vec_cmp_impl.h, "
            "kernel_operator_vec_reduce_intf_impl.h",
        ),
        "counter-mode": Rule(
            "On an A2 or A3, one of these calls runs in counter mode, where the library's own masks are taken for "
            "counts. `reduce_sum`, `reduce_max` and `reduce_min` then reduce the wrong elements, except in [a few "
            "forms](#vector-instructions). A `select` in mode 1 or 2 that is given a `mask` fills its working space "
            "past the end of UB. Only these four calls are checked, though [others fail too](#vector-instructions).",
            "call set_mask_norm() first, and give the call a count, or a mask and its repeats",
            "asc-devkit: kernel_utils_base.h, kernel_operator_vec_reduce_impl.h, "
            "kernel_operator_vec_reduce_intf_impl.h, kernel_operator_vec_cmpsel_impl.h",
        ),
        "matmul-setup": Rule(
            "A Matmul call disagrees with its types or its tiling. A transpose needs `is_trans` in the MatmulType. "
            "For an input that is not float16 or bfloat16, the call, the type and [the tiling](#the-cube-core) must "
            "all agree about it. `set_bias` needs `is_bias`. `iterate_batch` needs a layout for A and B, "
            "`iterate_n_batch` needs one that is not `NORMAL`, and `iterate` and `iterate_all` need A to have none.",
            "make the MatmulType and the tiling agree with the call",
            "asc-devkit: SetTensorA.md, SetBias.md, IterateBatch.md, IterateNBatch.md, matmul_client.h, "
            "matmul_server_impl_c220.h",
        ),
    },
    "PyPTO Pro's compiler": {
        "pypto-refused": Rule(
            "The kernel uses something that the compiler refuses, such as `**` on a run-time value, or a store with "
            "a descending "
            "`order`. In a kernel with only one kind of section, it also refuses every cross-core flag on an A2 or A3, "
            "and a set for the other kind of core on a 950. [The PyPTO "
            "page](front-ends.md#what-the-compiler-refuses-or-ignores) lists what is checked.",
            "write the kernel without it",
            "pypto: ir/op/block_ops.py, language/parser/, runtime/jit.py; pto-isa: TMov.hpp",
        ),
        "pypto-ignored": Rule(
            "The kernel relies on something that the compiler accepts but does not obey, so hardware may give other "
            "numbers than you expect. Examples are a `matmul_acc` whose `acc_tile` is not its `dst_tile`, and the "
            "constant `1e-8`, which becomes 0. [The PyPTO page](front-ends.md#what-the-compiler-refuses-or-ignores) "
            "lists what is checked.",
            "write the kernel so that it does not depend on that",
            "pypto: ir/op/block_ops.py, _assignment_parser.py, _expression_parser.py, cce_codegen.cpp, "
            "convert_to_ssa_pass.cpp, backend_cce_block_out_ops.cpp; pto-isa: TMatmul.hpp, TLoad.hpp, TStore.hpp",
        ),
    },
}
RULES = {name: rule for section in SECTIONS.values() for name, rule in section.items()}
