; OpenCL's fract, as a library writes it. llc makes one instruction of the first three steps.
define float @fract(float %x) {
  %whole = call float @llvm.floor.f32(float %x)
  %rest = fsub float %x, %whole
  %below_one = call float @llvm.minnum.f32(float %rest, float 0x3FEFFFFFE0000000)
  %is_nan = fcmp uno float %x, 0.0
  %or_nan = select i1 %is_nan, float %x, float %below_one
  %size = call float @llvm.fabs.f32(float %x)
  %is_infinite = fcmp oeq float %size, 0x7FF0000000000000
  %r = select i1 %is_infinite, float 0.0, float %or_nan
  ret float %r
}
