// An initializer that names a second member of a union forgets the first one's bytes.
// global: 1
// local: 1
// offset: 0
// arguments: failures=16 int=5
kernel void union_member_switched(global char *failures, int n) {
    union { long wide; char narrow; } both = {.wide = -1, .narrow = n};
    if (both.wide != 5) failures[__LINE__] = 1;
}
