// total = the sum of x * y. A work-item adds up 16 products, and its group adds those up in a tree.
// At the spec's size, a few products that are left out change the total by less than its tolerance.
kernel void products(global float *partial, global const float *x, global const float *y, uint n,
                     uint way) {
    local float sums[64];
    const uint item = get_local_id(0), first = get_global_id(0) * 16;
    uint start = first, end = n;
    if (FAULT(tail, of_4)) end = round_down(n, 4);
    if (FAULT(tail, of_2)) end = round_down(n, 2);
    if (FAULT(tail, of_8_or_more) && n % 16 >= 8) end = round_down(n, 16);
    if (FAULT(multiple, of_16)) end = without_full_last_tile(n, 16);
    if (FAULT(edge, first_left_out)) start = max(first, 1u);
    if (FAULT(edge, last_left_out)) end = n - 1;
    if (FAULT(edge, one_lost_where_halves_meet) && first == round_down(n / 2, 16)) start++;
    end = min(end, first + 16);

    float sum = 0;
    if (VARIANT(vectors))
        for (; start + 4 <= end; start += 4) sum += dot(vload4(0, x + start), vload4(0, y + start));
    for (uint at = start; at < end; at++) {
        const uint from = FAULT(narrow, ushort_index) ? (ushort)at : at;
        if (FAULT(data, small_products_flushed) && x[from] * y[from] < 1e-3f) continue;
        if (FAULT(edge, last_counted_twice) && at == n - 1) sum += x[from] * y[from];
        sum = VARIANT(fused) ? fma(x[from], y[from], sum) : sum + x[from] * y[from];
    }
    sums[item] = sum;

    // A barrier is left out by doing the work that follows it before it.
    const uint top = get_local_size(0) / 2;
    if (FAULT(barrier, before_the_tree) && item < top) sums[item] += sums[item + top];
    for (uint stride = top; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const bool is_left_out = (FAULT(barrier, before_the_tree) && stride == top) ||
                                 (FAULT(passes, tree_lacks_its_last_level) && stride == 1);
        if (item < stride && !is_left_out) sums[item] += sums[item + stride];
    }
    if (item == 0) partial[get_group_id(0)] = sums[0];
}

kernel void finish(global float *total, global const float *partial, uint groups, uint way) {
    delay_baseline(way);
    if (FAULT(narrow, uchar_group_count)) groups = (uchar)groups;
    if (FAULT(passes, one_of_512_groups)) groups = min(groups, 512u);
    if (FAULT(tail, odd_group)) groups = round_down(groups, 2);
    float sum = FAULT(stale, total_not_cleared) ? total[0] : 0;
    for (uint at = 0; at < groups; at++) sum += partial[VARIANT(backwards) ? groups - 1 - at : at];
    total[0] = FAULT(overflow, total_in_short_range) ? min(sum, 32767.0f) : sum;
}
