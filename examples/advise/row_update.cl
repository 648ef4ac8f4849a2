// One step of Gaussian elimination, as people first write it.
typedef float myreal;

kernel void row_update(global myreal *coef, global const myreal *row, const myreal ratio) {
    const int i = get_global_id(0);
    coef[i] -= row[i] * ratio;
}
