// Kernels as people write them, each with one work-item for an element.
typedef float myreal;
#define real myreal

__kernel void add(__global const float *a, __global const float *b, __global float *c) {
    int i = get_global_id(0);
    c[i] = a[i] + b[i];
}

__kernel void saxpy(const unsigned int n, const float a, __global float *x, __global float *y) {
    const int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n) return;
    y[i] += a * x[i];
}

kernel void update(global real *coef, global real *row, real ratio) {
    size_t i = get_global_id(0);
    coef[i] -= row[i] * ratio;
}

kernel void quotient(global int *q, global const int *a, global const int *b, int n) {
    int i = get_global_id(0);
    if (i < n) q[i] = a[i] / b[i];
}

float entropy(global const float *p, int at) { return -p[at] * log(p[at]); }

kernel void surprise(global float *out, global float *p) {
    global float *mine = out + get_global_id(0);
    *mine = sqrt(entropy(p, get_global_id(0)));
}

kernel void gather(global float *out, global const float *table, global const uint *index) {
    out[get_global_id(0)] = table[index[get_global_id(0)]];
}

kernel void scatter(global float *out, global const float *in, global const int *to, uint n) {
    uint i = get_global_id(0);
    if (i < n) out[to[i]] = in[i];
}

kernel void lengths(global float *out, global const float3 *v, float2 scale) {
    size_t i = get_global_id(0);
    out[i] = length(v[i]) * scale.x + scale.y;
}

kernel void widen(global float *out, global const half *in) {
    size_t i = get_global_id(0);
    vstore4(vload_half4(i, in), i, out);
}

kernel void strided(global float *y, global const float *x, ulong n) {
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) y[i] = 2 * x[i];
}

kernel void smooth(global float *out, global const float *in, int n) {
    int i = get_global_id(0);
    if (i > 0 && i < n - 1) out[i] = (in[i - 1] + in[i] + in[i + 1]) / 3;
}

kernel void histogram(global const uchar *pixels, global uint *counts, int n) {
    int i = get_global_id(0);
    if (i < n) atomic_inc(&counts[pixels[i]]);
}

kernel void serial(global float *to, global const float *from, int n) {
    for (int i = 0; i < n; ++i) to[i] = from[i];
}
