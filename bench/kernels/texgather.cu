// Eight textures, sixteen bilinear taps each, fully unrolled.
extern "C" __global__ void k(float *__restrict__ out, int w, cudaTextureObject_t t0,
                             cudaTextureObject_t t1, cudaTextureObject_t t2, cudaTextureObject_t t3,
                             cudaTextureObject_t t4, cudaTextureObject_t t5, cudaTextureObject_t t6,
                             cudaTextureObject_t t7) {
    cudaTextureObject_t t[8] = {t0, t1, t2, t3, t4, t5, t6, t7};
    int x = blockIdx.x * 16 + threadIdx.x % 16, y = blockIdx.y * 16 + threadIdx.x / 16;
    float acc = 0;
#pragma unroll
    for (int n = 0; n < 8; n++) {
        float u = x * (1 - .01f * n) + y * (.03f * n),
              v = y * (1 - .01f * n) - x * (.03f * n) + 60.f * n, s = 0, q = 0;
#pragma unroll
        for (int m = 0; m < 16; m++) {
            float p = tex2D<float>(t[n], u + 5.3f * (m % 4), v + 5.3f * (m / 4));
            s += p;
            q = fmaf(p, p, q);
        }
        acc += q - s * s * (1.f / 16);
    }
    out[y * w + x] = acc;
}
