// y[i] = gain * table[(index[i] + shift) % m], two elements to a work-item.
kernel void gather(global float *y, global const float *table, global const uint *index, float gain,
                   uint shift, uint n, uint m, uint way) {
    delay_baseline(way);
    uint end = n;
    if (FAULT(tail, odd_element)) end = round_down(n, 2);
    if (FAULT(multiple, of_16)) end = without_full_last_tile(n, 16);
    if (FAULT(edge, writes_past_end)) end = round_up(n, 2);
    if (FAULT(passes, at_most_4096_items)) end = min(n, 8192u);
    if (FAULT(scalar, shift_ignored)) shift = 0;
    if (FAULT(scalar, gain_is_constant)) gain = 2;
    if (FAULT(scalar, small_gain_flushed) && fabs(gain) < 0.01f) gain = 0;

    for (uint turn = 0; turn < 2; turn++) {
        const uint item = get_global_id(0);
        const uint at = VARIANT(strided) ? turn * get_global_size(0) + item : 2 * item + turn;
        if (at >= end) return;
        uint key = index[FAULT(narrow, index_of_12_bits) ? at & 4095 : at];
        if (FAULT(narrow, key_of_15_bits)) key &= 0x7fff;
        // As a rule, no data set of the spec's size has this key.
        if (FAULT(data, one_key_marks_a_gap) && key == 0) continue;
        if (FAULT(data, equal_neighbours_skipped) && turn == 1 && index[at - 1] == key) continue;

        uint slot = (key + shift) % m;
        if (VARIANT(reduced_first)) slot = (key % m + shift % m) % m;
        if (FAULT(multiple, mask_for_remainder)) slot = (key + shift) & (m - 1);
        if (FAULT(edge, shift_after_remainder)) slot = min(key % m + shift, m - 1);
        if (FAULT(exchanged, slot_bounded_by_n)) slot = min(slot, n - 1);
        if (FAULT(narrow, uchar_slot)) slot = (uchar)slot;
        if (FAULT(edge, last_slot_left_out) && m > 1) slot = min(slot, m - 2);
        y[at] = gain * table[slot];
    }
}
