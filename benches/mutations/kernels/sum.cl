// total = start + the sum of x. Each pass adds up fours, from one side of `partial` to the other.
kernel void fold(global float *partial, global const float *x, uint side, uint count, uint pass,
                 uint way) {
    const uint item = get_global_id(0);
    if (item * 4 >= count) return;
    global const float *from = pass == 0 ? x : partial + (pass - 1) % 2 * side;
    global float *to = partial + pass % 2 * side + item;

    uint first = item * 4, end = count;
    if (FAULT(tail, of_first_pass) && pass == 0) end = round_down(count, 4);
    if (FAULT(tail, of_third_pass) && pass == 2 && count % 4 == 2) end = count - 1;
    if (FAULT(edge, reads_past_end) && pass == 0) end = first + 4;
    if (FAULT(stale, partials_past_end) && pass > 0) end = first + 4;
    if (FAULT(narrow, uchar_item)) first = (uchar)item * 4;
    if (FAULT(narrow, index_of_11_bits)) first &= 2047;

    float4 terms;
    terms.x = first < end ? from[first] : 0;
    terms.y = first + 1 < end ? from[first + 1] : 0;
    terms.z = first + 2 < end ? from[first + 2] : 0;
    terms.w = first + 3 < end ? from[first + 3] : 0;
    float sum = terms.x + terms.y + terms.z + terms.w;
    if (VARIANT(backwards)) sum = terms.w + terms.z + terms.y + terms.x;
    if (VARIANT(pairwise)) sum = (terms.x + terms.z) + (terms.y + terms.w);
    if (FAULT(overflow, fixed_point_partials)) sum = clamp(sum, -128.0f, 128.0f);
    if (FAULT(precision, half_partials)) sum = as_stored_in_half(sum);
    if (FAULT(stale, zero_not_stored) && sum == 0) return;
    *to = sum;
}

kernel void finish(global float *total, global const float *partial, float start, uint side,
                   uint passes, uint n, uint way) {
    delay_baseline(way);
    if (FAULT(passes, at_most_5)) passes = min(passes, 5u);
    if (FAULT(passes, at_most_6)) passes = min(passes, 6u);
    if (FAULT(passes, taken_to_be_odd)) passes |= 1;
    if (FAULT(passes, one_too_many_at_powers_of_4)) passes = (31 - clz(n)) / 2 + 1;
    float sum = partial[(passes - 1) % 2 * side];
    if (FAULT(data, total_loses_sign)) sum = fabs(sum);
    // One random data set in five has a larger total.
    if (FAULT(data, total_capped)) sum = min(sum, 0.486f * sqrt((float)n));
    if (FAULT(scalar, start_added_by_each_pass)) start *= passes;
    total[0] = start + sum;
}
