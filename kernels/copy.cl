#include "map.h"

// y = x
kernel void copy(global REAL *y, global const REAL *x, ulong n) {
#define COPIED(v) CONST_VECTORS(x)[v]
    MAP_VECTORS(y, n, COPIED)
    FOR_EACH_LEFTOVER(i, n) y[i] = x[i];
}

kernel void copy_reference(global REAL *y, global const REAL *x, ulong n) {
    const ulong i = get_global_id(0);
    if (i < n) y[i] = x[i];
}
