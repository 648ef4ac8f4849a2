#include "vector.h"

// Vectors that are added up on their own before they join the total. Short chains of additions
// keep the rounding error small, however much one work-item handles.
#define RUN (STRIDED ? 256 : 1024)

REAL add_lanes(vector v) {
    const union { vector all; REAL lane[WIDTH]; } lanes = {v};
    REAL total = 0;
    for (int k = 0; k < WIDTH; k++) total += lanes.lane[k];
    return total;
}

// Writes the sum of every work-item's `mine` to this work-group's place in `out`.
void add_across_group(REAL mine, global REAL *out, local REAL *tree) {
    const uint me = get_local_id(0);
    tree[me] = mine;
    for (uint reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < reach) tree[me] += tree[me + reach];
    }
    if (me == 0) out[get_group_id(0)] = tree[0];
}

// One pass. Each work-item adds up `count` vectors of `in`, and each work-group writes one value.
kernel void sum(global const REAL *restrict in, global REAL *restrict out, ulong n, ulong count,
                local REAL *tree) {
    const ulong first = FIRST_VECTOR(count), step = VECTOR_STEP;
    const ulong end = min(n / WIDTH, first + count * step);
    vector total = 0, lost = 0;
    for (ulong v = first; v < end;) {
        const ulong stop = min(end, v + RUN * step);
        vector a = 0, b = 0, c = 0, d = 0;
#if !STRIDED
        // Four streams, pages apart, keep more of a CPU's prefetches under way than one.
        const ulong quarter = (stop - v) / 4;
        for (const ulong last = v + quarter; v < last; v++) {
            a += CONST_VECTORS(in)[v];
            b += CONST_VECTORS(in)[v + quarter];
            c += CONST_VECTORS(in)[v + 2 * quarter];
            d += CONST_VECTORS(in)[v + 3 * quarter];
        }
        v += 3 * quarter;
#endif
        for (; v + 3 * step < stop; v += 4 * step) {
            a += CONST_VECTORS(in)[v];
            b += CONST_VECTORS(in)[v + step];
            c += CONST_VECTORS(in)[v + 2 * step];
            d += CONST_VECTORS(in)[v + 3 * step];
        }
        for (; v < stop; v += step) a += CONST_VECTORS(in)[v];
        const vector term = (a + b) + (c + d) - lost, next = total + term;
        // An infinite total must stay infinite, and not turn into NaN.
        lost = isfinite(next) ? (next - total) - term : (vector)0;
        total = next;
    }
    REAL mine = add_lanes(total);
    FOR_EACH_LEFTOVER(i, n) mine += in[i];
    add_across_group(mine, out, tree);
}

// The baseline's pass, as textbooks give it: one element a work-item, then a tree.
kernel void sum_textbook(global const REAL *in, ulong from, global REAL *out, ulong to, ulong n,
                         local REAL *tree) {
    add_across_group(get_global_id(0) < n ? in[from + get_global_id(0)] : 0, out + to, tree);
}

// Compensated, so that its own error is far below the tolerance. One run of `in` a work-item.
kernel void sum_reference(global const REAL *in, global REAL *out, ulong n) {
    const ulong run = (n + get_global_size(0) - 1) / get_global_size(0), first = get_global_id(0) * run;
    REAL total = 0, lost = 0;
    for (ulong i = first; i < min(n, first + run); i++) {
        const REAL term = in[i] - lost, next = total + term;
        lost = (next - total) - term;
        total = next;
    }
    out[get_global_id(0)] = total;
}
