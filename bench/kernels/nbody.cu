// All-pairs n-body with a shared-memory tile.
extern "C" __global__ void k(float4 *__restrict__ out, const float4 *__restrict__ p, int n) {
    __shared__ float4 s[256];
    int i = blockIdx.x * 256 + threadIdx.x;
    float4 me = p[i], a = {};
    for (int t = 0; t < n; t += 256) {
        s[threadIdx.x] = p[t + threadIdx.x];
        __syncthreads();
#pragma unroll 32
        for (int j = 0; j < 256; j++) {
            float4 b = s[j];
            float x = b.x - me.x, y = b.y - me.y, z = b.z - me.z;
            float r = rsqrtf(x * x + y * y + z * z + .01f), f = b.w * r * r * r;
            a.x += x * f;
            a.y += y * f;
            a.z += z * f;
        }
        __syncthreads();
    }
    out[i] = a;
}
