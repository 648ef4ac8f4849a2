// c = a * b, where a is m by k, b is k by n, and all three are row-major.
//
// FAMILY          how the work is laid out: NAIVE, TILES (matmul_tiles.h) or PANELS (matmul_panels.h).
// TILE_M, TILE_N  the block of c that one work-group computes.
// TILE_K          how much of k it takes in at a time.
// ITEM_M, ITEM_N  the block of c that a work-item holds in registers.
// WIDTH           REALs in one vector.
//
// Every family adds up each element's products in order of k, in plain REAL arithmetic.
#include "vector.h"

#define NAIVE 0
#define TILES 1
#define PANELS 2

#if FAMILY == TILES
#include "matmul_tiles.h"
#elif FAMILY == PANELS
#include "matmul_panels.h"
#else

// The baseline: one element of c a work-item.
kernel void matmul_naive(global REAL *c, global const REAL *a, global const REAL *b, ulong m, ulong n, ulong k) {
    const ulong column = get_global_id(0), row = get_global_id(1);
    REAL total = 0;
    for (ulong i = 0; i < k; i++) total += a[row * k + i] * b[i * n + column];
    c[row * n + column] = total;
}

// Each work-item takes `run` elements of one row, so that a CPU need not walk down b's columns.
kernel void matmul_reference(global REAL *c, global const REAL *a, global const REAL *b, ulong m, ulong n, ulong k,
                             ulong run) {
    const ulong runs = (n + run - 1) / run, row = get_global_id(0) / runs;
    const ulong first = get_global_id(0) % runs * run, end = min(n, first + run);
    if (row >= m) return;
    for (ulong column = first; column < end; column++) c[row * n + column] = 0;
    for (ulong i = 0; i < k; i++) {
        const REAL factor = a[row * k + i];
        for (ulong column = first; column < end; column++) c[row * n + column] += factor * b[i * n + column];
    }
}

#endif
