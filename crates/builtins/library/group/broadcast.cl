#include "group_scratch.h"

ulong work_group_broadcast_u64(ulong bits, int is_source) {
    local ulong *shared = group_scratch();
    if (is_source)
        *shared = bits;
    barrier(CLK_LOCAL_MEM_FENCE);
    bits = *shared;
    barrier(CLK_LOCAL_MEM_FENCE);
    return bits;
}
