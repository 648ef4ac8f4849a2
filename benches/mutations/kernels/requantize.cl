// y = (x * factor >> shift) + offset, in integers that wrap around.
kernel void requantize(global uint *y, global const uint *x, uint factor, uint shift, int offset,
                       uint n, uint way) {
    delay_baseline(way);
    uint at = get_global_id(0), end = n;
    if (FAULT(tail, of_8)) end = round_down(n, 8);
    if (FAULT(multiple, of_16)) end = without_full_last_tile(n, 16);
    if (FAULT(narrow, uchar_size)) end = (uchar)n;
    if (FAULT(edge, bound_is_inclusive)) end = n + 1;
    if (at >= end) return;
    if (VARIANT(backwards)) at = n - 1 - at;

    uint value = x[FAULT(narrow, uchar_index) ? (uchar)at : at];
    if (FAULT(narrow, ushort_value)) value = (ushort)value;
    if (FAULT(data, top_of_range_clamped)) value = min(value, 65900u);
    if (FAULT(data, zero_taken_for_missing) && value == 0) value = 1;

    if (FAULT(scalar, factor_is_constant)) factor = 3;
    if (FAULT(scalar, shift_ignored)) shift = 0;
    if (FAULT(scalar, shift_of_3_bits)) shift &= 7;
    if (FAULT(scalar, offset_ignored)) offset = 0;
    if (FAULT(scalar, offset_loses_sign)) offset = abs(offset);
    // What mul24 does on a device that has it.
    if (FAULT(narrow, mul24)) factor &= 0xffffff;

    uint product = value * factor;
    if (VARIANT(wide_product)) product = (ulong)value * factor;
    if (FAULT(overflow, product_in_float)) product = (ulong)((float)value * factor);
    if (FAULT(overflow, signed_shift)) y[at] = ((int)product >> shift) + offset;
    else y[at] = (product >> shift) + offset;
}
