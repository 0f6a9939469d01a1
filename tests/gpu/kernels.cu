// Kernels for the random rewrites, each with something that a step could get wrong.
// They share one signature. `out` starts random, `index` holds 0 to 999, and `n` is a loop count.
#define KERNEL(name)                                                                               \
    extern "C" __global__ void name(float *__restrict__ out, const float *__restrict__ in,         \
                                    const int *__restrict__ index, int n, cudaTextureObject_t tex)
#define ALIASED_KERNEL(name)                                                                       \
    extern "C" __global__ void name(float *out, const float *in, const int *index, int n,          \
                                    cudaTextureObject_t tex)

constexpr int STRIDE = 1024; // more than the threads of any launch

__device__ int lane() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ int threads() {
    return blockDim.x * blockDim.y * blockDim.z;
}

__device__ int id() {
    return blockIdx.x * threads() + lane();
}

// The compiler would fuse these itself. Written so, they are left to ptxas.
__device__ float loose_mul(float a, float b) {
    asm("mul.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

__device__ float loose_add(float a, float b) {
    asm("add.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

KERNEL(recurrence) {
    float h = 1;
    for (int t = 0; t < n; t++)
        out[(t + 1) * STRIDE + id()] = h = fmaf(in[t * STRIDE + id()], h, in[t * 7 + id()]);
    out[id()] = h;
}

// One more iteration would read past the end of `in`.
KERNEL(to_the_edge) {
    float sum = 0;
#pragma unroll 1
    for (int j = 64 - n; j < 64; j++)
        sum = fmaf(sum, 0.5f, in[j * STRIDE + id()]);
    out[id()] = sum;
}

KERNEL(ragged_gather) {
    float sum = 0;
    for (int j = 0, count = n ? index[id()] % (n + 1) : 0; j < count; j++)
        sum = fmaf(in[index[j * STRIDE + id()]], in[j * STRIDE + id()], sum);
    out[id()] = sum;
}

KERNEL(pointer_chase) {
    int at = id(), hash = 0;
#pragma unroll 1
    for (int j = 0; j < n && at % 17; j++) {
        at = index[at];
        hash = hash * 31 + at + index[at + j];
    }
    out[id()] = hash % 100003;
}

KERNEL(early_exit) {
    float sum = 0;
#pragma unroll 2
    for (int j = 0; j < n; j++) {
        float v = in[j * STRIDE + id()];
        if (v > 0.9f)
            break;
        sum = v < 0.3f ? fmaf(sum, v, in[j + id()]) : fmaf(v, v, sum);
    }
    out[id()] = sum;
}

KERNEL(vectors) {
    float4 sum = {};
    for (int j = 0; j < n; j++) {
        float4 a = reinterpret_cast<const float4 *>(in)[j * 64 + id()];
        double2 b = reinterpret_cast<const double2 *>(in)[j * 32 + id()];
        uchar2 c = reinterpret_cast<const uchar2 *>(index)[j * 2 + id() * 2];
        sum = {fmaf(sum.y, a.x, c.x), fmaf(sum.z, a.y, c.y), fmaf(sum.w, a.z, b.x),
               fmaf(sum.x, a.w, b.y)};
    }
    reinterpret_cast<float4 *>(out)[id()] = sum;
}

KERNEL(guarded) {
    asm volatile(".reg .pred wanted;");
    float sum = 0;
#pragma unroll 2
    for (int j = 0; j < n; j++) {
        float v = 2;
        // Where the guard is off, the address is far out of bounds.
        int wanted = (id() + j) % 3;
        const float *at = in + (wanted ? j * STRIDE + id() : 1 << 30);
        asm volatile("setp.ne.s32 wanted, %2, 0;\n\t@wanted ld.global.nc.f32 %0, [%1];"
                     : "+f"(v)
                     : "l"(at), "r"(wanted));
        sum = fmaf(sum, 0.5f, v);
    }
    out[id()] = sum;
}

KERNEL(textures) {
    float sum = 0;
    for (int j = 0; j < n; j++)
        sum = fmaf(sum, tex2D<float>(tex, id() % 61, j), tex2D<float>(tex, j, id() % 53));
#pragma unroll
    for (int j = 0; j < 6; j++)
        sum = fmaf(sum, 0.5f, tex2D<float>(tex, id() % 47, j * 3));
    out[id()] = sum;
}

ALIASED_KERNEL(in_place) {
    float *mine = out + id();
    for (int j = 0; j < n; j++)
        mine[(j + 1) * STRIDE] = fmaf(mine[j * STRIDE], in[j + id()], mine[(j / 2) * STRIDE]);
#pragma unroll
    for (int j = 0; j < 6; j++)
        mine[(j % 3) * STRIDE] = fmaf(mine[(index[j] % 3) * STRIDE], 0.5f, in[j * STRIDE + id()]);
}

KERNEL(tiles) {
    __shared__ float tile[256];
    float sum = 0;
#pragma unroll 1
    for (int j = 0; j < n; j++) {
        tile[lane()] = in[j * STRIDE + id()];
        __syncthreads();
        sum = fmaf(tile[(lane() + 1) % threads()], tile[index[id()] % threads()], sum);
        __syncthreads();
    }
    out[id()] = sum;
}

KERNEL(shuffles) {
    int sum = id(), rest = threads() - lane() / 32 * 32;
    unsigned warp = rest >= 32 ? ~0U : (1U << rest) - 1;
    for (int j = 0; j < n; j++)
        sum +=
            __shfl_sync(warp, index[j * STRIDE + id()], 0) + __popc(__ballot_sync(warp, sum & 1));
    out[id()] = sum;
    atomicAdd(reinterpret_cast<int *>(out) + STRIDE + index[id()] % 8, index[id() + 1]);
}

KERNEL(sorting) {
    float a[12] = {};
    int count = n < 12 ? n : 12;
    for (int e = 0; e < count; e++) {
        float v = in[e * STRIDE + id()];
        int j = e;
        for (; j > 0 && a[j - 1] > v; j--)
            a[j] = a[j - 1];
        a[j] = v;
    }
    out[id()] = fmaf(a[count / 2], 3, a[index[id()] % 12]);
}

KERNEL(mixed_widths) {
    union {
        float4 quads[3];
        double doubles[6];
        int2 pairs[6];
        int words[12];
        short halves[24];
        uchar2 byte_pairs[24];
        signed char bytes[48];
    } u;
    for (int j = 0; j < 3; j++)
        u.quads[j] = reinterpret_cast<const float4 *>(in)[id() * 3 + j];
    long long hash = 0;
    for (int j = 0; j < n; j++) {
        int r = index[j * STRIDE + id()];
        u.bytes[r % 48] = r;
        u.halves[r % 23] -= r;
        u.pairs[r % 5] = {u.words[r % 11], r};
        u.byte_pairs[r % 19] = u.byte_pairs[r % 13];
        hash =
            hash * 3 + u.bytes[r % 47] + u.halves[r % 7] + __double_as_longlong(u.doubles[r % 6]);
    }
    reinterpret_cast<float4 *>(out)[id()] = u.quads[(unsigned long long)hash % 3];
    out[4 * STRIDE + id()] = hash % 100003;
}

__device__ __noinline__ float pick(const float *in, int which, int n) {
    float a[8];
    for (int j = 0; j < 8; j++)
        a[j] = in[j * STRIDE + id()];
    for (int j = 0; j < n; j++)
        a[(which + j) % 8] = fmaf(a[j % 8], 0.5f, in[j + id()]);
    return a[which % 8];
}

KERNEL(caller) {
    out[id()] = fmaf(pick(in, index[id()], n), in[id() + 9], pick(in + 1, id(), n / 2));
}

KERNEL(other_caller) {
    out[id()] = pick(in, id(), n);
}

KERNEL(long_lived) {
    float x = in[id()], held[12];
    double wide = in[id() + 1];
    short narrow = index[id()];
#pragma unroll
    for (int j = 0; j < 12; j++)
        asm volatile("fma.rn.f32 %0, %1, %2, %1;" : "=f"(held[j]) : "f"(x), "f"(j + 0.5f));
    float w = 0;
#pragma unroll 1
    for (int j = 0; j < n; j++)
        w = fmaf(w, 0.5f, in[index[j * STRIDE + id()]]);
#pragma unroll
    for (int j = 0; j < 12; j++)
        w = fmaf(w, 0.25f, held[j]);
    out[id()] = fma(wide, (double)w, (double)(short)(narrow * 77));
}

KERNEL(fusing) {
    float h = in[id()], kept[4] = {};
    for (int j = 0; j < n; j++)
        h = loose_mul(loose_add(h, in[j * STRIDE + id()]), 0.9f);
    float a = loose_mul(h, in[id() + 3]), b = loose_mul(in[id() + 5], in[id() + 7]);
    kept[index[id()] % 4] = loose_mul(a, 1.1f);
    float c = in[id() + 9] / (in[id() + 11] + 1);
    out[id()] = loose_add(loose_add(a, c), loose_add(b, kept[index[id() + 1] % 4]));
    out[STRIDE + id()] = loose_add(loose_mul(in[id() + 13], in[id() + 15]), in[id() + 17]);
}

KERNEL(nested) {
    const float *at = in + id();
    float sum = 0;
#pragma unroll 1
    for (int outer = 0; outer < 3; outer++) {
#pragma unroll 1
        for (int j = 0; j < n; j++, at += 5)
            sum = fmaf(sum, 0.5f, *at);
        out[outer * STRIDE + id()] = sum;
    }
}

KERNEL(carries) {
    unsigned low = id(), high = 0;
    for (int j = 0; j < n; j++)
        asm("add.cc.u32 %0, %0, %2;\n\taddc.u32 %1, %1, %3;"
            : "+r"(low), "+r"(high)
            : "r"(index[j * STRIDE + id()] << 22), "r"(index[j + id()]));
    out[id()] = (low ^ high) % 100003;
}

KERNEL(angles) {
    float table[4] = {1, 2, 3, 4}, sum = 0;
    for (int j = 0; j < n; j++)
        sum = fmaf(sinf(in[j * STRIDE + id()] * 50), table[index[j] % 4] += 1, sum);
    // The same constant as the library's, in a comparison of the program's own.
    float large = in[id()] * 200000;
    out[id()] = fabsf(large) < 105615.0f ? fma(cos((double)sum), 2.0, 1.0) : -1;
}
