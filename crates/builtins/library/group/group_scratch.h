// The local memory that a work-group's collectives share. Each ends with a barrier, which frees it for the next.

// The largest work-group, in the smallest sub-groups.
#define MOST_SUB_GROUPS (4096 / 4)

static inline local void *group_scratch(void) {
    local ulong collective_scratch[MOST_SUB_GROUPS];
    return collective_scratch;
}
