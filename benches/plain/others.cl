// Kernels of other shapes, with the loops and the reuse that real ones have.

// The mean of a square of pixels. Beyond the edge, the nearest pixel stands in.
__kernel void blur(__global const uchar *image, __global uchar *blurred, int w, int h, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= w || y >= h) return;
    int sum = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            int u = clamp(x + dx, 0, w - 1), v = clamp(y + dy, 0, h - 1);
            sum += image[v * w + u];
        }
    }
    blurred[y * w + x] = sum / ((2 * radius + 1) * (2 * radius + 1));
}

float4 pull(float4 on, float4 from) {
    float dx = from.x - on.x, dy = from.y - on.y, dz = from.z - on.z;
    float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
    float strength = from.w * inverse * inverse * inverse;
    return (float4)(dx * strength, dy * strength, dz * strength, 0.0f);
}

// Each body is its position and its mass.
__kernel void gravity(__global const float4 *bodies, __global float4 *acceleration, int n) {
    int i = get_global_id(0);
    float4 own = bodies[i], total = 0;
    for (int j = 0; j < n; j++) total += pull(own, bodies[j]);
    acceleration[i] = total;
}

#define MOST_TURNS 256

__kernel void mandelbrot(__global int *turns, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    float cr = 3.0f * x / w - 2.0f, ci = 2.0f * y / h - 1.0f, zr = 0, zi = 0;
    int k;
    for (k = 0; k < MOST_TURNS; k++) {
        if (zr * zr + zi * zi > 4.0f) break;
        float next = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = next;
    }
    turns[y * w + x] = k;
}

// The step of k-means that gives each point to a centre.
__kernel void nearest(__global const float *points, __global const float *centres, __global int *choice, int n, int k, int d) {
    int i = get_global_id(0);
    if (i < n) {
        int c, f, best = 0;
        float least = FLT_MAX;
        for (c = 0; c < k; c++) {
            float distance = 0;
            for (f = 0; f < d; f++) {
                float gap = points[f * n + i] - centres[c * d + f];
                distance += gap * gap;
            }
            if (distance < least) {
                least = distance;
                best = c;
            }
        }
        choice[i] = best;
    }
}

__kernel void softmax(__global const float *x, __global float *y, int w, int h) {
    int row = get_global_id(0);
    if (row >= h) return;
    float top = -INFINITY, sum = 0;
    for (int j = 0; j < w; j++) top = fmax(top, x[row * w + j]);
    for (int j = 0; j < w; j++) sum += exp(x[row * w + j] - top);
    for (int j = 0; j < w; j++) y[row * w + j] = exp(x[row * w + j] - top) / sum;
}

__kernel void fir(__global const float *signal, __global const float *taps, __global float *filtered, int n, int m) {
    int i = get_global_id(0);
    if (i >= n) return;
    __global const float *sample = signal + i;
    float sum = 0;
    for (int k = 0; k < m; k++) sum += taps[k] * *sample++;
    filtered[i] = sum;
}

typedef float real;

real squared_distance(__global const real *p, __global const real *q, int d) {
    real sum = 0;
    for (int f = 0; f < d; f++) sum += (p[f] - q[f]) * (p[f] - q[f]);
    return sum;
}

// Between each row of `a` and each row of `b`.
__kernel void distances(__global const real *a, __global const real *b, __global real *apart, int n, int d) {
    int i = get_global_id(1), j = get_global_id(0);
    apart[i * n + j] = sqrt(squared_distance(a + i * d, b + j * d, d));
}

__kernel void column_moments(__global const float *table, __global float *mean, __global float *mean_square, int w, int h) {
    int column = get_global_id(0);
    if (column < w) {
        mean[column] = 0;
        mean_square[column] = 0;
        for (int row = 0; row < h; row++) {
            float value = table[row * w + column];
            mean[column] += value;
            mean_square[column] += value * value;
        }
        mean[column] /= h;
        mean_square[column] /= h;
    }
}

// One partial result a work-group, from a tree of neighbours.
__kernel void dot_product(__global const float *x, __global const float *y, __global float *partial, int n) {
    __local float terms[256];
    unsigned me = get_local_id(0), i = get_group_id(0) * get_local_size(0) + me;
    terms[me] = i < n ? x[i] * y[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (unsigned gap = 1; gap < get_local_size(0); gap *= 2) {
        if (me % (2 * gap) == 0) terms[me] += terms[me + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (me == 0) partial[get_group_id(0)] = terms[0];
}

// Shortest paths of twice as many edges.
__kernel void min_plus(__global const int *cost, __global int *shorter, int n) {
    int from = get_global_id(0), to = get_global_id(1);
    int least = INT_MAX;
    for (int via = 0; via < n; via++) least = min(least, cost[from * n + via] + cost[via * n + to]);
    shorter[from * n + to] = least;
}

// A layer of a convolutional network: 3 x 3 filters over `c` planes, and then a ReLU.
__kernel void layer(__global const float *planes, __global const float *weights, __global float *out, int w, int h, int c) {
    int x = get_global_id(0), y = get_global_id(1), filter = get_global_id(2);
    float sum = 0;
    for (int plane = 0; plane < c; plane++)
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < 3; i++)
                sum += weights[((filter * c + plane) * 3 + j) * 3 + i] * planes[(plane * (h + 2) + y + j) * (w + 2) + x + i];
    out[(filter * h + y) * w + x] = sum > 0 ? sum : 0;
}

// How badly a square pattern fits at each place of an image.
__kernel void match(__global const uchar *image, __global const uchar *pattern, __global uint *misfit, int w, int h, int d) {
    int x = get_global_id(0), y = get_global_id(1);
    uint sum = 0;
    for (int j = 0; j < d; j++)
        for (int i = 0; i < d; i++) sum += abs(image[(y + j) * (w + d) + x + i] - pattern[j * d + i]);
    misfit[y * w + x] = sum;
}
