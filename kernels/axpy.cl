#include "map.h"

// coef -= row * ratio, in place
kernel void axpy(global REAL *coef, global const REAL *row, REAL ratio, ulong n) {
#define UPDATED(v) (VECTORS(coef)[v] - CONST_VECTORS(row)[v] * ratio)
    MAP_VECTORS(coef, n, UPDATED)
    FOR_EACH_LEFTOVER(i, n) coef[i] -= row[i] * ratio;
}

kernel void axpy_reference(global REAL *coef, global const REAL *row, REAL ratio, ulong n) {
    const ulong i = get_global_id(0);
    if (i < n) coef[i] -= row[i] * ratio;
}
