// The product of two square matrices, as anyone would first write it.
kernel void product(global const float *a, global const float *b, global float *c, int n) {
    int i = get_global_id(1), j = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
    c[i * n + j] = sum;
}
