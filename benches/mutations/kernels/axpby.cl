// y = alpha * x + beta * y + bias, four elements to a work-item.
kernel void axpby(global float *y, global float *x, float alpha, float beta, float bias, uint n,
                  uint way) {
    delay_baseline(way);
    uint end = n;
    if (FAULT(tail, of_4)) end = round_down(n, 4);
    if (FAULT(tail, of_3_only) && n % 4 == 3) end = n - 1;
    if (FAULT(multiple, of_64)) end = without_full_last_tile(n, 64);
    if (FAULT(edge, last_left_out)) end = n - 1;
    if (FAULT(edge, writes_past_end)) end = round_up(n, 4);

    if (FAULT(scalar, alpha_ignored)) alpha = 1;
    if (FAULT(scalar, beta_ignored)) beta = 0;
    if (FAULT(scalar, alpha_loses_sign)) alpha = fabs(alpha);
    if (FAULT(scalar, alpha_truncated)) alpha = (int)alpha;
    if (FAULT(scalar, beta_as_flag)) beta = beta != 0;
    if (FAULT(scalar, bias_scaled_too)) bias *= alpha;
    if (FAULT(scalar, nothing_done_at_alpha_0) && alpha == 0) return;
    if (FAULT(scalar, beta_1_subtracts) && beta == 1) beta = -1;

    const uint first = get_global_id(0) * 4;
    if (VARIANT(vectors) && first + 4 <= end) {
        vstore4(alpha * vload4(0, x + first) + beta * vload4(0, y + first) + bias, 0, y + first);
        return;
    }
    for (uint at = first; at < min(first + 4, end); at++) {
        uint from = at;
        if (FAULT(narrow, index_of_15_bits)) from = at & 0x7fff;
        if (FAULT(narrow, ushort_index)) from = (ushort)at;
        if (FAULT(data, zeros_skipped) && x[from] == 0) continue;
        if (VARIANT(fused)) y[at] = fma(alpha, x[from], fma(beta, y[at], bias));
        else y[at] = alpha * x[from] + beta * y[at] + bias;
        if (FAULT(input, scaled_in_place)) x[at] *= alpha;
    }
}
