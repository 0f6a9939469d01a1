// No array in sight, and yet a stack frame: sin() and cos() bring one for very large angles.
__global__ void rotate(double2 *points, const double *angles) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double2 p = points[i];
    double s = sin(angles[i]);
    double c = cos(angles[i]);
    points[i] = make_double2(c * p.x - s * p.y, s * p.x + c * p.y);
}
