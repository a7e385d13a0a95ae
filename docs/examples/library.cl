// One function of the math library, at the type T. Give both with -D.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

T unary(T x) { return F(x); }
T power(T x, T y) { return pow(x, y); }
