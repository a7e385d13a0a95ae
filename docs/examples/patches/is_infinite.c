// clang writes these as tests of a class, which the optimiser may turn into comparisons.
int is_infinite(float x) { return __builtin_isinf(x); }
int is_finite(double x) { return __builtin_isfinite(x); }
