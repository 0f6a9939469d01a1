// D3Q27 lattice-Boltzmann pull + BGK collide in double precision (register-heavy).
extern "C" __global__ void k(double *__restrict__ out, const double *__restrict__ in, int n,
                             int N) {
    int i = blockIdx.x * 128 + threadIdx.x;
    double f[27], rho = 0, ux = 0, uy = 0, uz = 0;
#pragma unroll
    for (int q = 0; q < 27; q++) {
        int x = q % 3 - 1, y = q / 3 % 3 - 1, z = q / 9 - 1;
        f[q] = in[q * N + ((i - x - y * n - z * n * n) & (N - 1))];
        rho += f[q];
        if (x)
            ux += x * f[q];
        if (y)
            uy += y * f[q];
        if (z)
            uz += z * f[q];
    }
    double r = 1 / rho;
    ux *= r;
    uy *= r;
    uz *= r;
    double uu = 1 - 1.5 * (ux * ux + uy * uy + uz * uz);
#pragma unroll
    for (int q = 0; q < 27; q++) {
        int x = q % 3 - 1, y = q / 3 % 3 - 1, z = q / 9 - 1;
        double w = 8. / 27 / (1 << 2 * (x * x + y * y + z * z)), cu = x * ux + y * uy + z * uz;
        out[q * N + i] = f[q] + 1.7 * (w * rho * (uu + 3 * cu + 4.5 * cu * cu) - f[q]);
    }
}
