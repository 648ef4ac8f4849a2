// y[i] = bias + the sum of weights[t] * x[i + t - taps / 2]. Beyond its ends, x is 0.
kernel void convolve(global float *y, global const float *x, global const float *weights,
                     float bias, int n, int taps, uint way) {
    delay_baseline(way);
    const int at = get_global_id(0);
    int end = n, count = taps, centre = taps / 2;
    if (FAULT(tail, of_32)) end = round_down(n, 32);
    if (FAULT(multiple, of_3_lanes) && n % 3 == 0) end = n - 3;
    if (at >= end) return;
    if (FAULT(constant, nine_taps)) count = min(taps, 9);
    if (FAULT(passes, at_most_32_taps)) count = min(taps, 32);
    if (FAULT(tail, taps_in_threes)) count = round_down(taps, 3);
    if (FAULT(tail, one_tap_after_the_fours)) count = min(taps, (int)round_down(taps, 4) + 1);
    if (FAULT(edge, centre_of_even_taps)) centre = (taps - 1) / 2;
    if (FAULT(constant, centre)) centre = 4;

    float sum = VARIANT(bias_first) ? bias : 0;
    for (int turn = 0; turn < count; turn++) {
        const int tap = VARIANT(backwards) ? count - 1 - turn : turn;
        int from = at + tap - centre;
        bool is_inside = from >= 0 && from < n;
        if (FAULT(edge, first_left_out)) is_inside &= from > 0;
        if (FAULT(edge, bound_is_the_launch_s)) is_inside = from >= 0 && from < get_global_size(0);
        if (FAULT(edge, halo_of_8)) is_inside &= from / 64 == at / 64 || abs(from - at) <= 8;
        if (FAULT(narrow, index_of_10_bits)) from &= 1023;
        const float weight = weights[FAULT(exchanged, kernel_flipped) ? taps - 1 - tap : tap];
        if (FAULT(data, small_weights_pruned) && fabs(weight) < 0.02f) continue;
        if (is_inside) sum += weight * x[from];
    }
    if (FAULT(scalar, bias_subtracted)) bias = -bias;
    if (FAULT(scalar, bias_ignored_at_the_edge) && at < centre) bias = 0;
    if (FAULT(overflow, fixed_point_total)) sum = clamp(sum, -8.0f, 8.0f);
    y[at] = VARIANT(bias_first) ? sum : sum + bias;
}
