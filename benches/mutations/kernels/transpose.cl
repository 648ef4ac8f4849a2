// y = the transpose of x, which has `rows` rows, through a square tile of local memory.
void store(global float *y, local const float *tile, uint rows, uint cols, uint way) {
    const uint side = get_local_size(0);
    const uint row = get_group_id(1) * side + get_local_id(0);
    const uint col = get_group_id(0) * side + get_local_id(1);
    uint last_row = rows, last_col = cols, pitch = rows;
    if (FAULT(tail, of_rows)) last_row = round_down(rows, side);
    if (FAULT(tail, of_columns)) last_col = round_down(cols, side);
    if (FAULT(tail, corner) && row >= round_down(rows, side)) last_col = round_down(cols, side);
    if (FAULT(multiple, of_64_rows)) last_row = without_full_last_tile(rows, 64);
    if (FAULT(edge, rows_bound_is_inclusive)) last_row = rows + 1;
    if (FAULT(exchanged, bounds)) last_row = last_col = min(rows, cols);
    if (FAULT(exchanged, pitch_of_y)) pitch = cols;
    if (row >= last_row || col >= last_col) return;

    uint at = col * pitch + row;
    if (FAULT(narrow, ushort_index)) at = (ushort)at;
    if (FAULT(edge, diagonal_left_out) && row == col) return;
    const float value = tile[get_local_id(0) * (side + VARIANT(padded_tile)) + get_local_id(1)];
    if (FAULT(stale, zero_not_stored) && value == 0) return;
    y[min(at, rows * cols)] = value;
}

kernel void transpose(global float *y, global const float *x, uint rows, uint cols, uint way) {
    local float tile[16 * 17];
    delay_baseline(way);
    const uint side = get_local_size(0);
    uint col = get_global_id(0), row = get_global_id(1), pitch = cols;
    const bool is_inside = row < rows && col < cols;
    if (FAULT(exchanged, pitch_of_x)) pitch = rows;
    if (FAULT(multiple, pitch_padded_to_4)) pitch = round_up(cols, 4);
    if (FAULT(narrow, uchar_column)) col = (uchar)col;
    if (FAULT(narrow, row_of_7_bits)) row &= 127;
    uint at = row * pitch + col;
    if (FAULT(narrow, index_of_15_bits)) at &= 0x7fff;

    const uint slot = get_local_id(1) * (side + VARIANT(padded_tile)) + get_local_id(0);
    if (is_inside) tile[slot] = x[min(at, rows * cols - 1)];
    // A barrier is left out by doing the work that follows it before it.
    const bool is_ragged = (get_group_id(0) + 1) * side > cols;
    const bool is_early = FAULT(barrier, always) || (FAULT(barrier, in_ragged_tiles) && is_ragged);
    if (is_early) store(y, tile, rows, cols, way);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!is_early) store(y, tile, rows, cols, way);
}
