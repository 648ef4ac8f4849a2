// y = factor * x. Each WAY but the first fails in a way of its own.
#if WAY == 1
#error this way does not build
#endif

// `runs` is scratch, so it is poisoned before a checked run and left alone before a timed one.
kernel void scale(global REAL *y, global const REAL *x, global uint *runs, REAL factor, uint n) {
    const uint i = get_global_id(0);
    if (i < n) y[i] = factor * x[i] + (WAY == 2);
    if (i > 0) return;
    if (WAY == 3) *(volatile global uint *)(size_t)i = 0;
    while (WAY == 4 && *(volatile global uint *)runs == 1) {}
    *runs = 1;
}
