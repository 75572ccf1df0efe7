// Ways to wait for a flag. Core 0 sends a payload and then a flag, and core 1 waits and reads the payload.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t BLOCK = 8, FIRST = 1, SECOND = FIRST + 1;
#define UNTIL(condition) while (!(condition))

class Receiver {
public:
    __aicore__ inline Receiver(__gm__ int32_t *flags) : raw_(flags), seen_(TPosition::VECCALC, 1024, 64) {
        flags_.SetGlobalBuffer(flags);
    }

    __aicore__ inline void Wait(int32_t how, int32_t wanted) {
        switch (how) {
        case 0:
            while (true) {
                DataCopy(seen_, flags_, BLOCK);
                PipeBarrier<PIPE_ALL>();
                if (seen_.GetValue(0) >= wanted) break;  // @by copy
            }
            break;
        case 1:
            do {
                DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(flags_);
            } while (flags_.GetValue(0) != wanted);
            break;
        case 2:
            while (*(volatile __gm__ int32_t *)raw_ < SECOND) Refresh();
            break;
        case 3:
            UNTIL(HasCome(wanted));
            break;
        case 4:
            for (int32_t value = 0; value != wanted;) Read(value);
            break;
        case 5: {
            int32_t sum = 0;
            while (sum < wanted * BLOCK) {
                Fetch();
                sum = 0;
                for (int at = 0; at < BLOCK; ++at) sum += seen_(at);
            }
            break;
        }
        case 6: {
            auto look = [&] { return Fetch(), seen_.GetValue(0); };
            for (int round = 0; round < 2; round++)
                while (look() < wanted) {}
            break;
        }
        case 7:  // It proves too little.
            while (Value() < FIRST) {}
            break;
        case 8:  // It may never see the flag.
            while (flags_.GetValue(0) != wanted) {}  // @stale
            break;
        case 9:  // It walks through data.
            for (int at = 0; at < BLOCK; at++) {
                Refresh();
                if (flags_.GetValue(at) == wanted) break;
            }
            break;
        case 10:
            for (int at = 0; at < BLOCK; at++) {  // pyshmem: poll
                Refresh();
                if (flags_.GetValue(at) == wanted) break;
            }
            break;
        case 11:  // These give up.
            for (int64_t start = GetSystemCycle(); !HasCome(wanted) && GetSystemCycle() - start < 15'000'000;) {}
            break;
        case 12:
            for (int tries = 0; tries < 2000 && !HasCome(wanted); tries++) {}
            break;
        case 13:  // The flag's first value ends it.
            while (Value() < wanted - SECOND) {}
            break;
        }
    }

private:
    __aicore__ inline void Refresh() { dcci(raw_, SINGLE_CACHE_LINE); }
    __aicore__ inline void Fetch() {
        DataCopy(seen_, flags_, BLOCK);
        PipeBarrier<PIPE_ALL>();
    }
    __aicore__ inline int32_t Value() {
        Fetch();
        return seen_.GetValue(0);
    }
    __aicore__ inline bool HasCome(int32_t wanted) { return Value() == wanted; }
    __aicore__ inline void Read(int32_t &value) {
        Fetch();
        value = seen_.GetValue(0);
    }

    __gm__ int32_t *raw_;
    GlobalTensor<int32_t> flags_;
    LocalTensor<int32_t> seen_;
};

__aicore__ inline void Send(__gm__ int32_t *address, int32_t value, uint32_t slot, bool completes) {
    LocalTensor<int32_t> block(TPosition::VECCALC, 32 * slot, BLOCK);
    GlobalTensor<int32_t> target;
    target.SetGlobalBuffer(address);
    Duplicate(block, value, BLOCK);
    SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
    WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
    DataCopy(target, block, BLOCK);
    if (completes) PipeBarrier<PIPE_MTE3>();
}

__global__ __vector__ void hand_over(__gm__ int32_t *flags, __gm__ int32_t *payload, int32_t how, int32_t sender, bool is_ordered) {
    if (GetBlockIdx() == sender) {
        Send(flags, FIRST, 0, true);
        Send(payload, 7, 1, is_ordered);
        Send(flags, SECOND, 2, true);
    } else {
        Receiver(flags).Wait(how, SECOND);
        payload[16] = payload[0];  // @payload
    }
}
