#include "map.h"

// c = a * b, element by element
kernel void multiply(global REAL *c, global const REAL *a, global const REAL *b, ulong n) {
#define PRODUCT(v) (CONST_VECTORS(a)[v] * CONST_VECTORS(b)[v])
    MAP_VECTORS(c, n, PRODUCT)
    FOR_EACH_LEFTOVER(i, n) c[i] = a[i] * b[i];
}

kernel void multiply_reference(global REAL *c, global const REAL *a, global const REAL *b, ulong n) {
    const ulong i = get_global_id(0);
    if (i < n) c[i] = a[i] * b[i];
}
