// Direct non-uniform Fourier sum (MRI-Q style) with accurate sinf/cosf; |phase| < 100.
extern "C" __global__ void k(float2 *__restrict__ out, const float4 *__restrict__ pos,
                             const float4 *__restrict__ kv, int n) {
    int i = blockIdx.x * 256 + threadIdx.x;
    float4 p = pos[i];
    float re = 0, im = 0;
#pragma unroll 4
    for (int j = 0; j < n; j++) {
        float4 q = kv[j];
        float ph = 6.2831853f * (q.x * p.x + q.y * p.y + q.z * p.z);
        re = fmaf(q.w, cosf(ph), re);
        im = fmaf(q.w, sinf(ph), im);
    }
    out[i] = make_float2(re, im);
}
