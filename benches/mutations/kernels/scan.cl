// y[i] = start + x[0] + ... + x[i]. Each group scans a block, one work-item scans the blocks'
// totals, and a third launch adds those in.
kernel void blocks(global int *y, global int *totals, global const int *x, uint n, uint way) {
    local int sums[64];
    const uint at = get_global_id(0), item = get_local_id(0), size = get_local_size(0);
    const uint end = FAULT(tail, of_4) ? round_down(n, 4) : n;
    sums[item] = at < end ? x[FAULT(narrow, index_of_12_bits) ? at & 4095 : at] : 0;
    for (uint stride = 1; stride < size; stride *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int before = item >= stride ? sums[item - stride] : 0;
        if (FAULT(passes, one_too_few_in_a_block) && 2 * stride == size) before = 0;
        // A barrier is left out by doing the work that follows it before it.
        const bool is_ragged = (get_group_id(0) + 1) * size > n;
        const bool is_early =
            FAULT(barrier, always) || (FAULT(barrier, in_the_ragged_block) && is_ragged);
        if (is_early) sums[item] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (!is_early) sums[item] += before;
    }
    if (at < n || FAULT(edge, writes_past_end)) y[at] = sums[item];
    if (item + 1 < size || (FAULT(stale, zero_total_not_stored) && sums[item] == 0)) return;
    totals[get_group_id(0)] = sums[item];
}

kernel void offsets(global int *totals, int start, uint blocks, uint way) {
    delay_baseline(way);
    if (FAULT(passes, one_of_64_blocks)) blocks = min(blocks, 64u);
    if (FAULT(tail, odd_block)) blocks = round_down(blocks, 2);
    if (FAULT(passes, only_a_power_of_2_of_blocks)) blocks = 1 << (31 - clz(blocks));
    int sum = FAULT(scalar, start_ignored) ? 0 : start;
    for (uint at = 0; at < blocks; at++) {
        const int total = totals[at];
        totals[at] = sum;
        sum += FAULT(data, negative_totals_dropped) ? max(total, 0) : total;
        if (FAULT(overflow, short_offsets)) sum = (short)sum;
    }
}

kernel void add(global int *y, global const int *totals, uint n, uint way) {
    uint at = get_global_id(0);
    const uint end = FAULT(tail, of_a_block) ? round_down(n, get_local_size(0)) : n;
    if (at >= end) return;
    if (VARIANT(backwards)) at = n - 1 - at;
    uint block = at / get_local_size(0);
    if (FAULT(narrow, block_of_7_bits)) block &= 127;
    if (FAULT(scalar, first_block_needs_no_offset) && block == 0) return;
    y[at] += totals[block];
}
