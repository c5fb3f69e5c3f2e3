// launch: --global 64 --local 16 --arg a=zeros:64
void push(int *stack, int *depth, int value) {
    stack[(*depth)++] = value; // fault: out-of-bounds access
}

kernel void stack_overflow(global int *a) {
    int i = get_global_id(0), stack[4], depth = 0;
    for (int rest = i + 1; rest > 0; rest /= 2)
        push(stack, &depth, rest);
    a[i] = stack[i % 4 % depth];
}
