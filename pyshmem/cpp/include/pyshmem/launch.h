// Kernels: what the rewriter makes of `__global__` and `<<<...>>>`, and SK_BIND.
#pragma once
#pragma GCC system_header
#include "pyshmem/values.h"

#pragma GCC visibility push(hidden)
extern "C" pyshmem_kernel *pyshmem_kernels;
extern "C" __thread void *pyshmem_launch;
#pragma GCC visibility pop

namespace sk {
// A sub-function's optional second argument.
struct SkSystemArgs {
    uint16_t skBlockIdx, skNumBlocks, skTaskSyncCfg;
    uint16_t SkGetBlockIdx() const { return skBlockIdx; }
    uint16_t SkGetNumBlocks() const { return skNumBlocks; }
    uint16_t SkGetTaskSyncCfg() const { return skTaskSyncCfg; }
    PYSHMEM_API void SkInit() const { pyshmem::call("cpp.sk_init", {}); }
};
}  // namespace sk

// A CANN that has no SkInit() needs SkGetTaskSyncCfg() stored in this variable instead.
namespace pyshmem {
struct EarlyStartConfig {
    PYSHMEM_API void operator=(uint32_t) const { pyshmem::call("cpp.sk_init", {}); }
};
}  // namespace pyshmem
inline constexpr pyshmem::EarlyStartConfig g_super_kernel_early_start_config{};

namespace pyshmem {

struct Facts {
    const char *name, *parameter_names;
    int32_t type, schedmode, arch, auto_sync;
};

// What stands between `<<<` and `>>>`. It lives until the kernel's own function has returned.
struct Launch {
    int64_t blocks;
    void *stream, *outer = pyshmem_launch;
    bool only_asks = false;  // which kernel a function is
    pyshmem_kernel *kernel = nullptr;

    template <class Blocks, class Control = int>
    PYSHMEM_API Launch(Blocks blocks, Control = {}, Same<void *> stream = nullptr) : blocks(blocks), stream(stream) {
        pyshmem_launch = this;
    }
    PYSHMEM_API ~Launch() { pyshmem_launch = outer; }
};

// Arguments lie one after the other, each on a multiple of 4 bytes at least, as the NPU gets them.
template <class... P> struct Layout {
    pyshmem_parameter parameters[sizeof...(P) + 1] = {};
    int32_t size = 0;

    constexpr Layout() {
        int count = 0;
        ((parameters[count++] = place<P>()), ...);
    }

    template <class T> constexpr pyshmem_parameter place() {
        int32_t alignment = alignof(T) < 4 ? 4 : alignof(T), offset = (size + alignment - 1) / alignment * alignment;
        size = offset + sizeof(T);
        if constexpr (std::is_pointer_v<T>) return {PYSHMEM_POINTER, dtype_of<std::remove_pointer_t<T>>(), offset, 8};
        pyshmem_kind kind = std::is_same_v<T, bool> ? PYSHMEM_BOOL : is_number<T> ? kind_of<T>() : PYSHMEM_BYTES;
        return {kind, dtype_of<T>(), offset, sizeof(T)};
    }
};

// A copy of some bytes, as an object that needs no constructor.
template <class T> union Unpacked {
    T value;
    PYSHMEM_API Unpacked(const void *first, size_t size = sizeof(T)) {
        char *own = reinterpret_cast<char *>(this);
        for (size_t at = 0; at < sizeof(T); at++) own[at] = first && at < size ? static_cast<const char *>(first)[at] : 0;
    }
    ~Unpacked() {}
};

template <int... I> struct Indices {};
template <int count, int... I> struct UpTo : UpTo<count - 1, count - 1, I...> {};
template <int... I> struct UpTo<0, I...> : Indices<I...> {};

// `Body` is local to the kernel. It gives the facts, and the function that the cores run.
template <class Body, class Function = decltype(Body::function())> struct Kernel;
template <class Body, class... P> struct Kernel<Body, void (*)(P...)> {
    static_assert((!std::is_reference_v<P> && ...), "a kernel takes its parameters by value, not by reference");
    static constexpr Layout<P...> layout = {};

    template <int... I> PYSHMEM_API static void run(const char *packed, Indices<I...>) {
        Body::function()(Unpacked<P>(packed + layout.parameters[I].offset).value...);
    }
    PYSHMEM_API static void run(const void *packed) { run(static_cast<const char *>(packed), UpTo<sizeof...(P)>()); }

    static constexpr Facts facts = Body::facts();
    static inline pyshmem_kernel record = {facts.name, facts.parameter_names, facts.type, facts.schedmode, facts.arch,
                                           facts.auto_sync, run, layout.size, sizeof...(P), layout.parameters};
    static inline const bool is_listed = (record.next = pyshmem_kernels, pyshmem_kernels = &record);

    PYSHMEM_API static void launch(P... arguments) {
        Launch *shape = static_cast<Launch *>(pyshmem_launch);
        (void)&is_listed;
        if (pyshmem_in_kernel() && !shape) return Body::function()(arguments...);
        if (!shape) return call("cpp.launch_without_brackets", {record.name});
        shape->kernel = &record;
        if (shape->only_asks) return;
        char packed[layout.size + 1] = {};
        [[maybe_unused]] const pyshmem_parameter *next = layout.parameters;
        (__builtin_memcpy(packed + next++->offset, &arguments, sizeof(P)), ...);
        pyshmem_launch = nullptr;  // the kernel may run on this thread
        call("cpp.launch", {uintptr_t(&record), bytes(packed, layout.size), shape->blocks, object(shape->stream)});
    }
};

template <class... P> PYSHMEM_API pyshmem_kernel *record_of(void (*kernel)(P...)) {
    Launch question(0);
    question.only_asks = true;
    kernel(Unpacked<P>(nullptr).value...);
    return question.kernel;
}

// Gives an instance of a template its full name, by which Python finds it.
struct Listed {
    template <class... P> Listed(const char *name, void (*kernel)(P...)) { record_of(kernel)->name = name; }
};

template <auto kernel, uint64_t mask, auto... splits> struct Bound {
    static_assert(sizeof...(splits) >= 1 && sizeof...(splits) <= 4, "SuperKernel rule 7: SK_BIND takes 1 to 4 sub-functions");
    static_assert(mask < 32, "SuperKernel rule 7: the mask is a sum of 1, 2, 4, 8 and 16");
    static inline pyshmem_kernel *record;

    Bound() {
        record = record_of(kernel);
        record->mask = mask, record->split_count = 0;
        ((record->splits[record->split_count++] = [](const void *packed) { run(splits, packed); }), ...);
        ((record->misfit = record->misfit ?: misfit(splits, kernel)), ...);
    }

    template <class Args, class... Rest> PYSHMEM_API static void run(void (*split)(Args *, Rest...), const void *packed) {
        Unpacked<std::remove_const_t<Args>> own(packed, record->size);
        int64_t numbers[3];
        call("cpp.system_arguments", {mask}, array(numbers, 3));
        [[maybe_unused]] sk::SkSystemArgs system = {uint16_t(numbers[0]), uint16_t(numbers[1]), uint16_t(numbers[2])};
        split(&own.value, static_cast<Rest>(&system)...);
    }

    template <class Args, class... P> static auto filled(int, P... values) -> decltype(Args{values...}) { return {values...}; }
    template <class Args, class... P> static void filled(long, P...) {}

    // Fills the struct with a pattern for each parameter, and looks for each where the launch would put it.
    template <class Args, class... Rest, class... P> static int misfit(void (*)(Args *, Rest...), void (*)(P...)) {
        return misfit<std::remove_const_t<Args>, P...>(UpTo<sizeof...(P)>());
    }
    template <class Args, class... P, int... I> static int misfit(Indices<I...>) {
        constexpr Layout<P...> layout;
        char packed[layout.size + 1] = {};
        (__builtin_memset(packed + layout.parameters[I].offset, std::is_same_v<P, bool> ? 1 : I + 2, sizeof(P)), ...);
        auto fill = [&] { return filled<Args>(0, Unpacked<P>(packed + layout.parameters[I].offset).value...); };
        if constexpr (!std::is_void_v<decltype(fill())>) {
            Args args = fill();
            for (int at = 0; at < int(sizeof...(P)); at++) {
                auto [kind, dtype, offset, size] = layout.parameters[at];
                if (offset + size > int(sizeof args)) return at + 1;
                if (kind != PYSHMEM_BYTES && __builtin_memcmp((char *)&args + offset, packed + offset, size)) return at + 1;
            }
        }
        return sizeof...(P) && sizeof(Args) < size_t(layout.size) ? sizeof...(P) : 0;
    }
};

template <auto kernel, uint64_t mask, auto... splits> using pyshmem_bound = Bound<kernel, mask, splits...>;

}  // namespace pyshmem

#define PYSHMEM_JOIN(left, right) PYSHMEM_JOIN_NOW(left, right)
#define PYSHMEM_JOIN_NOW(left, right) left##right
#define SK_BIND(...) static ::pyshmem::pyshmem_bound<__VA_ARGS__> PYSHMEM_JOIN(pyshmem_binding_, __COUNTER__)
