// c = alpha * a b, where a is m x k and b is k x n, in square tiles of local memory.
// At the spec's size, k is one tile.
void load_tiles(local float *a_tile, local float *b_tile, global const float *a,
                global const float *b, uint m, uint n, uint k, uint start, uint way) {
    const uint col = get_global_id(0), row = get_global_id(1);
    const uint x = get_local_id(0), y = get_local_id(1), at = y * get_local_size(0) + x;
    uint a_pitch = k, b_pitch = n;
    if (FAULT(constant, pitch_of_a)) a_pitch = 16;
    if (FAULT(exchanged, pitch_of_b)) b_pitch = m;
    uint a_at = row * a_pitch + start + x, b_at = (start + y) * b_pitch + col;
    if (FAULT(narrow, index_of_10_bits)) b_at &= 1023;
    if (FAULT(narrow, index_of_12_bits)) a_at &= 4095;

    const bool in_a = row < m && start + x < k, in_b = col < n && start + y < k;
    float padding = 0;
    if (FAULT(identity, tiles_padded_with_ones)) padding = 1;
    if (FAULT(stale, tiles_not_padded) && start > 0) {
        if (in_a) a_tile[at] = a[a_at];
        if (in_b) b_tile[at] = b[b_at];
        return;
    }
    a_tile[at] = in_a ? a[a_at % (m * k)] : padding;
    b_tile[at] = in_b ? b[b_at % (k * n)] : padding;
}

float multiply_tiles(float sum, local const float *a_tile, local const float *b_tile, uint way) {
    const uint tile = get_local_size(0);
    for (uint turn = 0; turn < tile; turn++) {
        const uint at = VARIANT(backwards) ? tile - 1 - turn : turn;
        const float a = a_tile[get_local_id(1) * tile + at];
        const float b = b_tile[at * tile + get_local_id(0)];
        sum = VARIANT(fused) ? fma(a, b, sum) : sum + a * b;
    }
    return sum;
}

kernel void matmul(global float *c, global const float *a, global const float *b, float alpha,
                   uint m, uint n, uint k, uint way) {
    local float a_tile[256], b_tile[256];
    delay_baseline(way);
    const uint col = get_global_id(0), row = get_global_id(1), tile = get_local_size(0);
    uint end = k;
    if (FAULT(tail, of_k)) end = max(tile, round_down(k, tile));
    if (FAULT(passes, two_tiles)) end = min(k, 2 * tile);
    if (FAULT(exchanged, k_bounded_by_n)) end = min(k, n);

    // A barrier is left out by doing the work that follows it before it.
    float sum = 0;
    for (uint start = 0; start < end; start += tile) {
        if (!(FAULT(barrier, before_the_next_load) && start > 0))
            load_tiles(a_tile, b_tile, a, b, m, n, k, start, way);
        if (FAULT(passes, total_restarts_with_each_tile)) sum = 0;
        if (FAULT(barrier, after_the_load)) sum = multiply_tiles(sum, a_tile, b_tile, way);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (!FAULT(barrier, after_the_load)) sum = multiply_tiles(sum, a_tile, b_tile, way);
        if (FAULT(barrier, before_the_next_load) && start + tile < end)
            load_tiles(a_tile, b_tile, a, b, m, n, k, start + tile, way);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    uint rows = m, cols = n;
    if (FAULT(tail, of_rows)) rows = round_down(m, tile);
    if (FAULT(exchanged, bounds_of_c)) rows = min(m, n), cols = min(m, n);
    if (FAULT(edge, columns_bound_is_inclusive)) cols = n + 1;
    if (FAULT(scalar, alpha_applied_twice)) alpha *= alpha;
    if (row < rows && col < cols) c[row * n + col] = alpha * sum;
}
