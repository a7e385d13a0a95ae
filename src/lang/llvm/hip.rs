//! Stands in for HIP's runtime header, so that a kernel compiles with clang alone.

use crate::words::join;

/// The headers that it takes the place of.
pub const HEADERS: [&str; 5] =
    ["hip/hip_runtime.h", "hip/hip_fp16.h", "math.h", "cmath", "cstdint"];

/// The built-in variables are those of a grid of one work-item.
const BASICS: &str = "#pragma once
#include <stddef.h>
#include <stdint.h>
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __host__ __attribute__((host))
#define __constant__ __attribute__((constant))
#define __shared__ __attribute__((shared))
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
#define __syncthreads() __builtin_amdgcn_s_barrier()
#define __grid(n) ((unsigned __attribute__((ext_vector_type(4))))(n))
#define threadIdx __grid(__builtin_amdgcn_workitem_id_x())
#define blockIdx __grid(0)
#define blockDim __grid(1)
#define gridDim __grid(1)
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf(\"\")
";

/// The functions that are an intrinsic of LLVM, and those that AMD's library has, as in HIP's own header.
const OF_CLANG: &str =
    "ceil copysign exp exp2 fabs floor fma fmax fmin ldexp log log10 log2 rint round sqrt trunc";
const OF_LIBRARY: [(&str, usize); 2] = [
    ("acos asin atan cbrt cos cosh erf erfc expm1 log1p rsqrt sin sinh tan tanh", 1),
    ("atan2 fmod hypot pow", 2),
];

pub fn header() -> String {
    let mut text = String::from(BASICS);
    for name in OF_CLANG.split(' ') {
        text += &format!("#define {name}f __builtin_{name}f\n");
    }
    for (names, count) in OF_LIBRARY {
        for name in names.split(' ') {
            let params = join(vec!["float"; count], ", ");
            text += &format!(
                "extern \"C\" __device__ float {name}f({params}) __asm__(\"__ocml_{name}_f32\");\n"
            );
        }
    }
    text
}
