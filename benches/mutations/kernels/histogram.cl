// Each value of x, which is below 1000, adds `weight` to one of `bins` equal bins.
// A work-item counts 32 values.
kernel void clear(global uint *counts, uint bins, uint way) {
    delay_baseline(way);
    if (FAULT(stale, only_64_bins_cleared)) bins = min(bins, 64u);
    if (FAULT(stale, odd_bin_not_cleared)) bins = round_down(bins, 2);
    for (uint bin = 0; bin < bins; bin++) counts[bin] = 0;
}

kernel void count(global uint *counts, global const uint *x, uint weight, uint n, uint bins,
                  uint way) {
    const uint item = get_global_id(0), items = get_global_size(0);
    uint end = n;
    if (FAULT(tail, of_32)) end = round_down(n, 32);
    if (FAULT(multiple, of_256)) end = without_full_last_tile(n, 256);
    if (FAULT(passes, at_most_512_items)) end = min(n, 512u * 32);
    if (FAULT(scalar, weight_ignored)) weight = 1;
    if (FAULT(narrow, uchar_weight)) weight = (uchar)weight;

    for (uint turn = 0; turn < 32; turn++) {
        const uint at = VARIANT(strided) ? turn * items + item : item * 32 + turn;
        if (at >= end) return;
        const uint value = x[FAULT(narrow, index_of_13_bits) ? at & 8191 : at];
        uint bin = value * bins / 1000;
        if (FAULT(precision, width_of_a_bin_rounded_down)) bin = value / (1000 / bins);
        if (FAULT(overflow, ushort_product)) bin = (ushort)(value * bins) / 1000;
        if (FAULT(narrow, bin_of_7_bits)) bin &= 127;
        if (FAULT(edge, range_ends_at_999)) bin = value * bins / 999;
        if (FAULT(data, zeros_not_counted) && value == 0) continue;
        if (FAULT(data, four_equal_values_count_as_one) && turn >= 3 && x[at - 1] == value &&
            x[at - 2] == value && x[at - 3] == value) continue;
        bin = min(bin, bins - 1);

        // A counter that saturates at 255, as one that is packed into a byte does.
        if (FAULT(overflow, uchar_counters) && counts[bin] >= 255 * weight) continue;
        if (FAULT(race, no_atomics)) ((volatile global uint *)counts)[bin] += weight;
        else atomic_add(counts + bin, weight);
    }
}
