// Networking: the CRC-32 of packets of uneven length, a byte at a time through a table.
kernel void packet_crc(global const uchar *bytes, global const int *start, constant uint *table, global uint *crcs, int n) {
    int id = get_global_id(0);
    if (id >= n) return;
    uint crc = ~0u;
    for (int i = start[id]; i < start[id + 1]; i++) crc = table[(crc ^ bytes[i]) & 255] ^ crc >> 8;
    crcs[id] = ~crc;
}
