// ACLSHMEM on pyshmem: the host and the device, in both dialects. generated/shmem.h has the regular calls.
#pragma once
#pragma GCC system_header
#include "acl/acl.h"
#include "kernel_operator.h"
#include "pyshmem/generated/shmem.h"

#define ACLSHMEM_GLOBAL __global__ __aicore__
#define ACLSHMEM_GLOBAL_VECTOR __global__ __mix__(0, 1)
#define ACLSHMEM_DEVICE __aicore__ __inline__
#define ACLSHMEM_HOST_API
#define SHMEM_GLOBAL ACLSHMEM_GLOBAL
#define SHMEM_DEVICE ACLSHMEM_DEVICE
#define ACLSHMEM_UNIQUEID_INITIALIZER {1, 0, 0, {}}

constexpr int DEFAULT_TIMEOUT = 120, ACLSHMEM_CYCLE_PROF_MAX_BLOCK = 64, ACLSHMEM_CYCLE_PROF_FRAME_CNT = 1024;
constexpr uint32_t UB_ALIGN_SIZE_64 = 64, ACLSHMEM_UDMA_MTE_STAGING_UB_SIZE = 128, ACLSHMEM_RDMA_MTE_STAGING_UB_SIZE = 128;
constexpr uint64_t ACLSHMEM_INTERNAL_UB_BUF_START_ADDR = 190 * 1024;

// Starting and ending

struct aclshmem_init_optional_attr_t {
    int version;
    data_op_engine_type_t data_op_engine_type;
    uint32_t shm_init_timeout, shm_create_timeout, control_operation_timeout;
    int32_t sockFd;
};

struct aclshmemx_init_attr_t {
    int my_pe, n_pes;
    char ip_port[ACLSHMEM_MAX_IP_PORT_LEN] = {};
    uint64_t local_mem_size;
    aclshmem_init_optional_attr_t option_attr = {1, ACLSHMEM_DATA_OP_MTE, DEFAULT_TIMEOUT, DEFAULT_TIMEOUT, DEFAULT_TIMEOUT, -1};
    void *comm_args = nullptr;
    uint64_t instance_id = 0;
};

struct aclshmemx_uniqueid_t {
    int32_t version;
    int my_pe, n_pes;
    char internal[124];
};

inline int aclshmemx_init_attr(aclshmemx_bootstrap_t flags, aclshmemx_init_attr_t *attr) {
    if (!attr) return pyshmem::attempt("cpp.null_result", {"aclshmemx_init_attr"});
    const auto &more = attr->option_attr;
    bool has_id = flags == ACLSHMEMX_INIT_WITH_UNIQUEID || (flags == ACLSHMEMX_INIT_WITH_DEFAULT && !attr->ip_port[0]);
    pyshmem::Value options = pyshmem::make("host.aclshmem_init_optional_attr_t", {more.version, more.data_op_engine_type, more.shm_init_timeout, more.shm_create_timeout, more.control_operation_timeout});
    return pyshmem::attempt("cpp.init", {flags, attr->my_pe, attr->n_pes, pyshmem::bytes(attr->ip_port, sizeof attr->ip_port), attr->local_mem_size, options,
                                         pyshmem::bytes(has_id ? attr->comm_args : nullptr, sizeof(aclshmemx_uniqueid_t)), attr->instance_id});
}
inline int aclshmemx_get_uniqueid(aclshmemx_uniqueid_t *id) { return pyshmem::attempt("host.aclshmemx_get_uniqueid", {}, pyshmem::bytes(id, sizeof *id)); }
inline int aclshmemx_set_attr_uniqueid_args(int my_pe, int n_pes, int64_t heap_bytes, aclshmemx_uniqueid_t *id, aclshmemx_init_attr_t *attr) {
    attr->my_pe = my_pe, attr->n_pes = n_pes, attr->local_mem_size = heap_bytes, attr->comm_args = id;
    return ACLSHMEM_SUCCESS;
}
inline int aclshmemx_init_status() { return pyshmem::ask<int>("host.aclshmemx_init_status"); }
inline int aclshmem_finalize() { return pyshmem::attempt("host.aclshmem_finalize"); }
inline int aclshmemx_finalize(uint64_t instance = 0) { return pyshmem::attempt("host.aclshmemx_finalize", {instance}); }
inline void aclshmem_global_exit(int status) { fflush(nullptr), pyshmem::call("host.aclshmem_global_exit", {status}); }
inline int aclshmemx_set_conf_store_tls(bool enable, const char *info, uint32_t length) { return pyshmem::attempt("host.aclshmemx_set_conf_store_tls", {enable, pyshmem::bytes(info, length), length}); }
using aclshmem_decrypt_handler = int (*)(const char *, size_t, char *, size_t &);
inline int aclshmemx_set_config_store_tls_key(const char *key, uint32_t key_length, const char *password, uint32_t password_length, aclshmem_decrypt_handler) {
    return pyshmem::attempt("host.aclshmemx_set_config_store_tls_key", {pyshmem::bytes(key, key_length), key_length, pyshmem::bytes(password, password_length), password_length});
}
inline int aclshmemx_set_extern_logger(void (*logger)(int, const char *)) { return pyshmem::attempt("cpp.set_extern_logger", {uintptr_t(logger)}); }
inline void aclshmem_info_get_version(int *major, int *minor) {
    int64_t both[2];
    pyshmem::call("host.aclshmem_info_get_version", {}, pyshmem::array(both, 2));
    *major = both[0], *minor = both[1];
}
inline void aclshmem_info_get_name(char *name) { snprintf(name, ACLSHMEM_MAX_NAME_LEN, "%s", pyshmem::ask<const char *>("host.aclshmem_info_get_name")); }

struct aclshmem_instance_ctx {
    uint64_t id;
};
inline aclshmem_instance_ctx *aclshmemx_instance_ctx_get() {
    static aclshmem_instance_ctx current;
    current.id = pyshmem::ask<uint64_t>("cpp.instance");
    return &current;
}

// The older dialect

struct aclshmem_init_attr_t {
    uint32_t rank_size, rank;
    void *rank_table_path = nullptr, *root_info = nullptr;
};

struct aclshmem_host_aicore_context_t {
    int32_t my_pe, n_pes;
    int64_t pe_base_offset[ACLSHMEM_MAX_PES], host_pe_base_offset[ACLSHMEM_MAX_PES];
};

inline int aclshmem_init_attr(unsigned flags, aclshmem_init_attr_t *attr) {
    if (!attr) return pyshmem::attempt("cpp.null_result", {"aclshmem_init_attr"});
    const char *table = static_cast<const char *>(attr->rank_table_path);
    return pyshmem::attempt("host.aclshmem_init_attr", {flags, pyshmem::make("host.aclshmem_init_attr_t", {attr->rank_size, attr->rank, table})});
}
inline aclshmem_host_aicore_context_t *aclshmem_get_context() {
    static aclshmem_host_aicore_context_t context;
    pyshmem::call("host.aclshmem_get_context", {}, pyshmem::bytes(&context, sizeof context));
    return &context;
}

// The heap and teams

inline void aclshmem_free(void *start) { pyshmem::call("cpp.free", {"aclshmem_free", start}); }
inline void aclshmemx_free(void *start, aclshmem_mem_type_t side = DEVICE_SIDE) { pyshmem::call("cpp.free", {"aclshmemx_free", start, side}); }
PYSHMEM_API void *aclshmem_ptr(const volatile void *address, int pe) { return pyshmem::ask<void *>("cpp.on_pe", {uintptr_t(address), pe}); }

struct aclshmem_team_config_t {
    int32_t version, num_contexts;
    uint64_t uniqueid;
    char padding[48];
};

struct aclshmem_handle_t {
    aclshmem_team_t team_id;
};

inline int aclshmem_team_split_strided(aclshmem_team_t parent, int start, int stride, int size, aclshmem_team_t *team) {
    if (team) *team = ACLSHMEM_TEAM_INVALID;
    return pyshmem::attempt_into(team, "host.aclshmem_team_split_strided", {parent, start, stride, size});
}
inline int aclshmem_team_split_2d(aclshmem_team_t parent, int width, aclshmem_team_t *row, aclshmem_team_t *column) {
    int64_t both[2] = {ACLSHMEM_TEAM_INVALID, ACLSHMEM_TEAM_INVALID};
    int status = pyshmem::attempt("host.aclshmem_team_split_2d", {parent, width}, pyshmem::array(both, 2));
    return *row = both[0], *column = both[1], status;
}
inline int aclshmem_team_get_config(aclshmem_team_t team, aclshmem_team_config_t *config) { return pyshmem::attempt("host.aclshmem_team_get_config", {team}, pyshmem::bytes(config, sizeof *config)); }
inline void aclshmemx_handle_wait(aclshmem_handle_t handle, aclrtStream stream) {
    pyshmem::call("host.aclshmemx_handle_wait", {pyshmem::make("host.aclshmem_handle_t", {handle.team_id}), pyshmem::object(stream)});
}

// It is private to the library, but its examples call it.
PYSHMEM_API void aclshmemi_barrier_core_soft() { pyshmem::call("cpp.core_barrier"); }

// The scalar cache

PYSHMEM_API void dcci_cachelines(void *start, uint64_t size) { pyshmem::call("cpp.flush_lines", {start, size}); }
PYSHMEM_API void dcci_cacheline(void *start) { dcci_cachelines(start, 1); }
PYSHMEM_API void dcci_entire_cache() { pyshmem::call("cpp.flush_lines", {nullptr, 0}); }

// Profiling

struct aclshmem_prof_block_t {
    int64_t ccount[ACLSHMEM_CYCLE_PROF_FRAME_CNT], cycles[ACLSHMEM_CYCLE_PROF_FRAME_CNT];
};

struct aclshmem_prof_pe_t {
    int32_t pe_id;
    aclshmem_prof_block_t block_prof[ACLSHMEM_CYCLE_PROF_MAX_BLOCK];
};

inline void aclshmemx_get_prof(aclshmem_prof_pe_t **counters, bool verbose) {
    static aclshmem_prof_pe_t own;
    own.pe_id = aclshmem_my_pe();
    pyshmem::call("cpp.profile", {verbose, ACLSHMEM_CYCLE_PROF_MAX_BLOCK, ACLSHMEM_CYCLE_PROF_FRAME_CNT}, pyshmem::bytes(own.block_prof, sizeof own.block_prof));
    if (counters) *counters = &own;
}
