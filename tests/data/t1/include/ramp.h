#define LINE(a, x) ((a) * (x) + OFFSET)
