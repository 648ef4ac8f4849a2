// y = the sum of each row of x, in integers.
kernel void row_sums(global uint *y, global const uint *x, uint rows, uint cols, uint way) {
    delay_baseline(way);
    const uint row = get_global_id(0);
    uint last_row = rows, end = cols, pitch = cols;
    if (FAULT(tail, of_8_rows)) last_row = round_down(rows, 8);
    if (FAULT(multiple, of_32_rows)) last_row = without_full_last_tile(rows, 32);
    if (FAULT(edge, no_bound_on_rows)) last_row = get_global_size(0);
    if (FAULT(exchanged, rows_bounded_by_cols)) last_row = min(rows, cols);
    if (row >= last_row) return;
    if (FAULT(tail, of_4_columns)) end = round_down(cols, 4);
    if (FAULT(tail, of_64_columns)) end = round_down(cols, 64);
    if (FAULT(passes, two_of_256_columns)) end = min(cols, 512u);
    if (FAULT(passes, at_least_128_columns)) end = max(cols, 128u);
    if (FAULT(constant, pitch)) pitch = 256;
    if (FAULT(multiple, pitch_padded_to_2)) pitch = round_up(cols, 2);

    uint first = (FAULT(narrow, row_of_6_bits) ? row & 63 : row) * pitch;
    if (FAULT(narrow, ushort_offset)) first = (ushort)first;
    if (first >= rows * cols) first = 0;

    uint sum = 0, col = 0;
    if (VARIANT(vectors)) {
        uint4 sums = 0;
        for (; col + 4 <= end; col += 4) sums += vload4(0, x + first + col);
        sum = sums.x + sums.y + sums.z + sums.w;
    }
    for (; col < end; col++) {
        uint at = VARIANT(backwards) ? end - 1 - col : col;
        if (FAULT(narrow, uchar_column)) at = (uchar)col;
        sum += x[first + at];
    }
    if (FAULT(overflow, ushort_total)) sum = (ushort)sum;
    if (FAULT(overflow, short_total)) sum = (short)sum;
    if (FAULT(stale, zero_not_stored) && sum == 0) return;
    y[row] = sum;
}
