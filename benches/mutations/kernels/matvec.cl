// y = alpha * a x + beta * y, where a has m rows and n columns.
kernel void matvec(global float *y, global const float *a, global const float *x, float alpha,
                   float beta, uint m, uint n, uint way) {
    delay_baseline(way);
    const uint row = get_global_id(0);
    uint rows = m, end = n, pitch = n;
    if (FAULT(exchanged, rows_bounded_by_n)) rows = min(m, n);
    if (FAULT(tail, of_2_rows)) rows = round_down(m, 2);
    if (FAULT(edge, no_bound_on_rows)) rows = get_global_size(0);
    if (row >= rows) return;
    if (FAULT(exchanged, columns_bounded_by_m)) end = min(m, n);
    if (FAULT(exchanged, pitch)) pitch = m;
    if (FAULT(tail, of_8_columns)) end = round_down(n, 8);
    if (FAULT(tail, in_the_last_odd_row) && m % 2 && row == m - 1) end = round_down(n, 4);
    if (FAULT(multiple, of_128)) end = without_full_last_tile(n, 128);
    if (FAULT(passes, x_staged_in_128_elements)) end = min(n, 128u);

    uint first = row * pitch;
    if (FAULT(narrow, offset_of_15_bits)) first &= 0x7fff;
    if (FAULT(narrow, row_of_7_bits)) first = (row & 127) * pitch;
    if (first + n > m * n) first = 0;

    float sum = 0;
    uint col = 0;
    if (VARIANT(vectors)) {
        float4 sums = 0;
        for (; col + 4 <= end; col += 4) sums += vload4(0, a + first + col) * vload4(0, x + col);
        sum = (sums.x + sums.y) + (sums.z + sums.w);
    }
    for (; col < end; col++) {
        const uint at = VARIANT(backwards) ? end - 1 - col : col;
        if (FAULT(data, stops_at_a_zero) && x[at] == 0) break;
        sum += a[first + at] * x[at];
    }
    if (FAULT(scalar, alpha_ignored)) alpha = 1;
    if (FAULT(scalar, beta_ignored)) beta = 0;
    if (FAULT(scalar, only_positive_beta)) beta = max(beta, 0.0f);
    if (FAULT(scalar, alpha_scales_y_too)) beta *= alpha;
    y[row] = alpha * sum + beta * y[row];
}
