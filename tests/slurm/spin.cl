// Takes a time that grows with `rounds`.
kernel void spin(global uint *y, uint rounds) {
    volatile uint state = 1;
    for (uint round = 0; round < rounds; round++) state = state * 3 | 1;
    y[0] = state & 1;
}
