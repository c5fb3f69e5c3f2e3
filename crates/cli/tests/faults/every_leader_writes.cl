// launch: --global 64 --local 16 --arg best=zeros:1
kernel void every_leader_writes(global int *best) {
    if (get_local_id(0) == 0)
        *best = get_group_id(0) + 1; // fault: data race
}
