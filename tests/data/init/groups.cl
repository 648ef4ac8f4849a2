// Kernels whose work-items share local memory.
#ifndef TILE
#define TILE 16
#endif

kernel void partial_sums(global const float *in, global float *sums, local float *scratch, uint n) {
    uint lid = get_local_id(0), gid = get_global_id(0);
    scratch[lid] = gid < n ? in[gid] : 0;
    for (uint s = get_local_size(0) / 2; s > 0; s >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < s) scratch[lid] += scratch[lid + s];
    }
    if (lid == 0) sums[get_group_id(0)] = scratch[0];
}

kernel void total(global const int *in, global int *sum, uint n) {
    local int scratch[128];
    uint lid = get_local_id(0), gid = get_global_id(0);
    scratch[lid] = gid < n ? in[gid] : 0;
    for (uint s = get_local_size(0) / 2; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < s) scratch[lid] += scratch[lid + s];
    }
    if (lid == 0) atomic_add(sum, scratch[0]);
}

kernel void tiled(int n, global const float *A, global const float *B, global float *C) {
    local float a[TILE][TILE], b[TILE][TILE];
    const int x = get_local_id(0), y = get_local_id(1);
    const int col = TILE * get_group_id(0) + x, row = TILE * get_group_id(1) + y;
    float sum = 0;
    for (int t = 0; t < n; t += TILE) {
        a[y][x] = A[row * n + t + x];
        b[y][x] = B[(t + y) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += a[y][k] * b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    C[row * n + col] = sum;
}
