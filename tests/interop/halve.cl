// y = x / 2, by a division or by way of SCALE, with an index of the type INDEX.
#if defined(BREAKS) && !DIVIDE && block_size_x == 16
#error this config does not build
#endif

kernel void halve(global float *y, global const float *x) {
    const INDEX i = get_global_id(0);
    y[i] = DIVIDE ? x[i] / 2 : x[i] * (float)SCALE / (2 * (float)SCALE);
}
