// Animation: moves each vertex by a blend of four joints' matrices, each of three rows.
kernel void skinning(global const float4 *rest, global const uchar4 *joints, global const float4 *weights,
                     global const float4 *matrices, global float4 *posed) {
    size_t id = get_global_id(0);
    float4 p = rest[id], w = weights[id];
    int4 j = 3 * convert_int4(joints[id]);
    float moved[3];
    for (int row = 0; row < 3; row++)
        moved[row] = dot(p, w.x * matrices[j.x + row] + w.y * matrices[j.y + row] + w.z * matrices[j.z + row] +
                                w.w * matrices[j.w + row]);
    posed[id] = (float4)(moved[0], moved[1], moved[2], 1.0f);
}
