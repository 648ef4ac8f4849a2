// largest = the maximum of x and `least`. A work-item looks at 16 elements.
// An element that is left out changes the result only if it is the largest.
kernel void parts(global float *partial, global const float *x, uint n, uint way) {
    const uint item = get_global_id(0), first = item * 16;
    if (first >= n) return;
    uint start = first, end = n;
    if (FAULT(tail, of_16)) end = round_down(n, 16);
    if (FAULT(tail, of_8)) end = round_down(n, 8);
    if (FAULT(multiple, of_64)) end = without_full_last_tile(n, 64);
    if (FAULT(edge, first_left_out)) start = max(first, 1u);
    if (FAULT(edge, last_left_out)) end = n - 1;
    if (FAULT(edge, last_of_each_item_left_out)) end = min(end, first + 15);

    float best = -INFINITY;
    if (FAULT(identity, zero)) best = 0;
    if (FAULT(identity, flt_min)) best = FLT_MIN;
    if (VARIANT(starts_from_first_element)) best = x[first];
    for (uint at = start; at < first + 16; at++) {
        float value = at < end ? x[FAULT(narrow, index_of_10_bits) ? at & 1023 : at] : -INFINITY;
        if (FAULT(identity, tail_padded_with_zeros) && at >= end) value = 0;
        if (VARIANT(tail_repeats_last_element) && at >= end) value = x[n - 1];
        if (FAULT(data, magnitudes_compared) && at < end) value = fabs(value);
        best = fmax(best, value);
    }
    if (FAULT(stale, partial_kept_if_larger)) best = fmax(best, partial[item]);
    partial[item] = best;
}

kernel void finish(global float *largest, global const float *partial, float least, uint parts,
                   uint way) {
    delay_baseline(way);
    if (FAULT(passes, one_of_64_parts)) parts = min(parts, 64u);
    if (FAULT(narrow, count_of_7_bits)) parts &= 127;
    float best = partial[0];
    for (uint at = 1; at < parts; at++) {
        // The bits of negative floats are in the opposite order.
        if (FAULT(data, bits_compared)) best = as_float(max(as_int(best), as_int(partial[at])));
        else best = fmax(best, partial[at]);
    }
    largest[0] = FAULT(scalar, least_ignored) ? best : fmax(best, least);
}
