// Numbers the cells of a grid, so a launch that misses any gives a wrong answer.
kernel void grid(global float *cells, global const float *unit, int width, int height) {
    const int y = get_global_id(1);
    for (int k = 0; k < tile; k++) {
        const int x = (get_group_id(0) * tile + k) * block_size_x + get_local_id(0);
        if (x < width && y < height && get_num_groups(0) == grid_size_x)
            cells[y * width + x] = (y * width + x) * unit[k];
    }
}
