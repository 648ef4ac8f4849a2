// Kernels over rows and columns.
kernel void invert(global uchar4 *image, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height) image[y * width + x] = (uchar4)(255) - image[y * width + x];
}

kernel void transpose(global float *out, global const float *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * height + y] = in[y * width + x];
}

kernel void blur(global float *out, global const float *in, constant float *weights, int width,
                 int height, int radius) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)] *
                   weights[(dy + radius) * (2 * radius + 1) + dx + radius];
    out[y * width + x] = sum;
}

kernel void matmul(int M, int N, int K, global const float *A, global const float *B, global float *C) {
    const int row = get_global_id(0), col = get_global_id(1);
    float sum = 0.0f;
    for (int k = 0; k < K; k++) sum += A[row * K + k] * B[k * N + col];
    C[row * N + col] = sum;
}
