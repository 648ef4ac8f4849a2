// y = x + across * (left + right) + along * (above + below). Outside the image, x is `border`.
kernel void stencil(global float *y, global const float *x, float across, float along, float border,
                    uint height, uint width, uint way) {
    delay_baseline(way);
    const uint col = get_global_id(0), row = get_global_id(1);
    uint cols = width, rows = height;
    if (FAULT(tail, of_16_columns)) cols = round_down(width, 16);
    if (FAULT(tail, of_2_rows)) rows = round_down(height, 2);
    if (FAULT(multiple, of_16_rows)) rows = without_full_last_tile(height, 16);
    if (col >= cols || row >= rows) return;

    if (FAULT(scalar, one_weight_for_both)) along = across;
    if (FAULT(scalar, border_ignored)) border = 0;
    if (FAULT(scalar, weight_is_constant)) across = 0.25f;
    const float top_border = FAULT(scalar, border_ignored_in_one_corner) && col == 0 ? 0 : border;

    uint at = row * width + col;
    if (FAULT(narrow, index_of_13_bits)) at &= 8191;
    bool has_left = col > 0, has_right = col + 1 < width;
    bool has_above = row > 0 && at >= width, has_below = row + 1 < height;
    if (FAULT(edge, left_wraps_around)) has_left = true;
    if (FAULT(edge, right_bound_is_the_launch_s)) has_right = col + 1 < get_global_size(0);
    if (FAULT(edge, lower_bound_is_the_launch_s)) has_below = row + 1 < get_global_size(1);
    if (FAULT(edge, no_halo_between_tiles_of_64)) has_left = col % 64 > 0;
    if (FAULT(exchanged, lower_bound_is_the_width)) has_below &= row + 1 < width;
    if (FAULT(narrow, row_of_7_bits)) has_above &= (row & 127) > 0;

    const float left = has_left && at > 0 ? x[at - 1] : border;
    const float right = has_right ? x[at + 1] : border;
    const float above = has_above ? x[at - width] : top_border;
    const float below = has_below ? x[at + width] : border;
    float value = x[at] + across * (left + right) + along * (above + below);
    if (VARIANT(fused)) value = fma(across, left + right, fma(along, above + below, x[at]));
    if (VARIANT(expanded))
        value = along * above + across * left + x[at] + across * right + along * below;
    if (FAULT(overflow, clamped_below_zero)) value = max(value, 0.0f);
    if (FAULT(data, flat_areas_copied) && left == right && above == below) value = x[at];
    y[row * width + col] = value;
}
