kernel void transpose(global float *to, global const float *from, uint rows, uint columns) {
    const uint column = get_global_id(0), row = get_global_id(1);
    if (row < rows && column < columns) to[column * rows + row] = from[row * columns + column];
}
