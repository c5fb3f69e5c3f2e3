// Tomography: each pixel sums the detector readings that passed through it, interpolated linearly.
kernel void back_projection(global const float *sinogram, constant float2 *directions, global float *image,
                            int size, int angles, int bins) {
    int x = get_global_id(0), y = get_global_id(1);
    float px = x - 0.5f * size, py = y - 0.5f * size, sum = 0.0f;
    for (int a = 0; a < angles; a++) {
        float position = px * directions[a].x + py * directions[a].y + 0.5f * bins;
        int bin = (int)floor(position);
        if (bin >= 0 && bin < bins - 1)
            sum += mix(sinogram[a * bins + bin], sinogram[a * bins + bin + 1], position - bin);
    }
    image[y * size + x] = sum / angles;
}
