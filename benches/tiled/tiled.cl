// A plain tiled product of two n by n matrices, for comparing tuners. Every parameter changes the code.
// The block sizes have the names that Kernel Tuner gives a work-group's.
#define DEPTH 16
#define TILE_X (block_size_x * item_x)
#define TILE_Y (block_size_y * item_y)

kernel void tiled(global float *c, global const float *a, global const float *b, int n) {
    local float a_tile[TILE_Y][DEPTH], b_tile[DEPTH][TILE_X];
    const int x = get_local_id(0), y = get_local_id(1), me = y * block_size_x + x;
    const int left = get_group_id(0) * TILE_X, top = get_group_id(1) * TILE_Y;
    float totals[item_y][item_x] = {{0}};
    for (int start = 0; start < n; start += DEPTH) {
        for (int at = me; at < TILE_Y * DEPTH; at += block_size_x * block_size_y)
            a_tile[at / DEPTH][at % DEPTH] = a[(top + at / DEPTH) * n + start + at % DEPTH];
        for (int at = me; at < DEPTH * TILE_X; at += block_size_x * block_size_y)
            b_tile[at / TILE_X][at % TILE_X] = b[(start + at / TILE_X) * n + left + at % TILE_X];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int depth = 0; depth < DEPTH; depth++)
            for (int i = 0; i < item_y; i++)
                for (int j = 0; j < item_x; j++)
                    totals[i][j] += a_tile[y + i * block_size_y][depth] * b_tile[depth][x + j * block_size_x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < item_y; i++)
        for (int j = 0; j < item_x; j++)
            c[(top + y + i * block_size_y) * n + left + x + j * block_size_x] = totals[i][j];
}
