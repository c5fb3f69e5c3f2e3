// Maps: the first of some polygons that holds each point, by a bounding box and then by counting crossings.
kernel void point_in_polygon(global const float2 *points, global const float4 *boxes, global const int *first_vertex,
                             global const float2 *vertices, global int *owner, int n, int polygons) {
    int id = get_global_id(0);
    if (id >= n) return;
    float2 p = points[id];
    int found = -1;
    for (int polygon = 0; polygon < polygons && found < 0; polygon++) {
        float4 box = boxes[polygon];
        if (any(p < box.lo) || any(p > box.hi)) continue;
        bool inside = false;
        int end = first_vertex[polygon + 1];
        for (int i = first_vertex[polygon], j = end - 1; i < end; j = i++) {
            float2 a = vertices[i], b = vertices[j];
            if ((a.y > p.y) != (b.y > p.y) && p.x < (b.x - a.x) * (p.y - a.y) / (b.y - a.y) + a.x) inside = !inside;
        }
        if (inside) found = polygon;
    }
    owner[id] = found;
}
