#include "map.h"

// ratios /= c, and then rhs -= ratios * r, both in place.
//
// FUSED  1: one launch does both, and reads `ratios` once. 0: one launch for each.

kernel void divide(global REAL *ratios, REAL c, ulong n) {
#define DIVIDED(v) (VECTORS(ratios)[v] / c)
    MAP_VECTORS(ratios, n, DIVIDED)
    FOR_EACH_LEFTOVER(i, n) ratios[i] /= c;
}

kernel void subtract(global REAL *rhs, global const REAL *ratios, REAL r, ulong n) {
#define REDUCED(v) (VECTORS(rhs)[v] - CONST_VECTORS(ratios)[v] * r)
    MAP_VECTORS(rhs, n, REDUCED)
    FOR_EACH_LEFTOVER(i, n) rhs[i] -= ratios[i] * r;
}

kernel void divide_and_subtract(global REAL *restrict ratios, global REAL *restrict rhs, REAL c, REAL r, ulong n) {
#define UPDATED(v) (VECTORS(rhs)[v] - (VECTORS(ratios)[v] /= c) * r)
    MAP_VECTORS(rhs, n, UPDATED)
    FOR_EACH_LEFTOVER(i, n) rhs[i] -= (ratios[i] /= c) * r;
}

kernel void ratio_update_reference(global REAL *ratios, global REAL *rhs, REAL c, REAL r, ulong n) {
    const ulong i = get_global_id(0);
    if (i >= n) return;
    ratios[i] /= c;
    rhs[i] -= ratios[i] * r;
}
