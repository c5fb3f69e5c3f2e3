// Intel's block reads and writes, for one row of a 2D image. They take its bytes as they are. `x` counts bytes, and
// each lane of the sub-group has its own number from there on.

#include "image.h"

HELPER int row_size(__image image) { return descriptor(image)->extent[0] * texel_size(image); }
HELPER int last_row(__image image) { return descriptor(image)->extent[1] - 1; }
HELPER global uchar *row_at(__image image, int y) { return address_of(image, D2, (int3)(0, y, 0)); }
HELPER long own_column(int x, int size) { return x + (long)(get_sub_group_local_id() * size); }
HELPER bool is_in_row(__image image, long column, int size) { return (column >= 0) & (column + size <= row_size(image)); }

// Beyond either end of a row, its outermost four bytes repeat.
HELPER ulong read_at_edge(__image image, global uchar *row, long column, int size) {
    long last = row_size(image) - 1;
    ulong bits = 0;
    for (long at = column + size - 1; at >= column; at--)
        bits = bits << 8 | row[min(clamp(at & ~3, 0L, last & ~3) | (at & 3), last)];
    return bits;
}

HELPER void write_at_edge(__image image, global uchar *row, long column, int size, ulong bits) {
    for (long at = column; at < column + size; at++, bits >>= 8)
        if (is_in_row(image, at, 1))
            row[at] = bits;
}

#define READ(T)                                                              \
    typedef T __attribute__((aligned(1))) Unaligned;                         \
    global uchar *row = row_at(image, clamp(y, 0, last_row(image)));         \
    long column = own_column(x, sizeof(T));                                  \
    if (__builtin_expect(is_in_row(image, column, sizeof(T)), 1))            \
        return *(global Unaligned *)(row + column);                          \
    return read_at_edge(image, row, column, sizeof(T))

#define WRITE(T)                                                             \
    typedef T __attribute__((aligned(1))) Unaligned;                         \
    if (y < 0 || y > last_row(image))                                        \
        return;                                                              \
    long column = own_column(x, sizeof(T));                                  \
    if (__builtin_expect(is_in_row(image, column, sizeof(T)), 1))            \
        *(global Unaligned *)(row_at(image, y) + column) = value;            \
    else                                                                     \
        write_at_edge(image, row_at(image, y), column, sizeof(T), value)

uchar image_block_read_u8(__image image, int x, int y) { READ(uchar); }
ushort image_block_read_u16(__image image, int x, int y) { READ(ushort); }
uint image_block_read_u32(__image image, int x, int y) { READ(uint); }
ulong image_block_read_u64(__image image, int x, int y) { READ(ulong); }

void image_block_write_u8(__image image, int x, int y, uchar value) { WRITE(uchar); }
void image_block_write_u16(__image image, int x, int y, ushort value) { WRITE(ushort); }
void image_block_write_u32(__image image, int x, int y, uint value) { WRITE(uint); }
void image_block_write_u64(__image image, int x, int y, ulong value) { WRITE(ulong); }
