// One work-item does everything, so `advise` warns of it on any machine.
kernel void chain(global float *y, global const float *x, uint n) {
    float carried = 1;
    for (uint i = 0; i < n; i++) y[i] = carried = 1 + x[i] / carried;
}

// No spec can describe an image, so `init` skips this one.
kernel void paint(write_only image2d_t image) {}
