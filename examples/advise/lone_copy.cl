// A copy that one work-item does alone. WAY picks how.
#define FLOAT 1
#define FLOAT4 2
#define STAGED 3

#define STAGE 1024

kernel void lone_copy(global float *to, global const float *from, uint n) {
    uint done = 0;
#if WAY == FLOAT4
    for (; done + 4 <= n; done += 4) *(global float4 *)(to + done) = *(global const float4 *)(from + done);
#elif WAY == STAGED
    local float stage[STAGE];
    for (; done + STAGE <= n; done += STAGE) {
        for (uint i = 0; i < STAGE; i++) stage[i] = from[done + i];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < STAGE; i++) to[done + i] = stage[i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#endif
    for (; done < n; done++) to[done] = from[done];
}
