; One function for each further way that `hunt` has found in which LLVM miscompiles for AMDGPU.
; findings.md gives the versions, and which need --opt or --isel global.

define float @widened_exp2(half %x) {
  %w = fpext half %x to float
  %r = call float @llvm.exp2.f32(float %w)
  ret float %r
}

define <2 x half> @quiet_halves(float %x, float %y) {
  %p = fmul float %x, %y
  %h = bitcast float %p to <2 x half>
  %r = call <2 x half> @llvm.canonicalize.v2f16(<2 x half> %h)
  ret <2 x half> %r
}

define float @magnitude_of_nan(i32 %n) {
  %s = call float @llvm.ldexp.f32.i32(float 1.0, i32 %n)
  %p = fmul float %s, 0.0
  %r = call float @llvm.fabs.f32(float %p)
  ret float %r
}

; It failed with x=2.646978e-23 y=-1e-45
define float @square_plus_zero(float %x, float %y) {
  %f = call float @llvm.fma.f32(float %x, float %x, float %y)
  %r = fsub float %f, -0.0
  ret float %r
}

define float @selected_constant(float %x, float %y) {
  %same = fcmp ueq float %x, 3.0
  %r = select i1 %same, float 3.0, float %y
  ret float %r
}

define float @from_negated_bits(float %x) {
  %n = fneg float %x
  %bits = bitcast float %n to i32
  %r = sitofp i32 %bits to float
  ret float %r
}

define <2 x half> @one_lane_negated(<2 x half> %v, half %x) {
  %n = fneg half %x
  %low = insertelement <2 x half> poison, half %n, i32 0
  %both = insertelement <2 x half> %low, half %x, i32 1
  %r = fsub <2 x half> %v, %both
  ret <2 x half> %r
}

define float @minimum_of_number(float %x, float %y) {
  %m = call float @llvm.minnum.f32(float %x, float 0.0)
  %r = call float @llvm.minimum.f32(float %m, float %y)
  ret float %r
}

define float @saturated_floor(float %x) {
  %f = call float @llvm.floor.f32(float %x)
  %m = call float @llvm.maxnum.f32(float %f, float 0.0)
  %r = call float @llvm.minnum.f32(float %m, float 1.0)
  ret float %r
}

define i32 @saturating_conversion(float %x) {
  %r = call i32 @llvm.fptosi.sat.i32.f32(float %x)
  ret i32 %r
}

define float @magnitude_of_max(float %x) {
  %a = call float @llvm.fabs.f32(float %x)
  %m = call float @llvm.maxnum.f32(float %a, float -1.0)
  %r = call float @llvm.fabs.f32(float %m)
  ret float %r
}

define float @negated_clamp(float %x) {
  %low = call float @llvm.maxnum.f32(float %x, float -1.0)
  %both = call float @llvm.minnum.f32(float %low, float 0.0)
  %r = fneg float %both
  ret float %r
}

define float @min_of_select(float %x, float %y) {
  %above = fcmp ugt float %x, 1.0
  %s = select i1 %above, float 1.0, float %x
  %r = call float @llvm.minnum.f32(float %y, float %s)
  ret float %r
}

define float @scaled_twice(float %x) {
  %s = call float @llvm.ldexp.f32.i32(float %x, i32 -1)
  %r = call float @llvm.ldexp.f32.i32(float %s, i32 -2147483648)
  ret float %r
}

define float @scaled_far_down(float %x) "denormal-fp-math-f32"="preserve-sign" {
  %r = call float @llvm.ldexp.f32.i32(float %x, i32 -149)
  ret float %r
}

define float @flag_of_negation(float %x, float %y) {
  %q = fdiv float %x, %y
  %r = fneg afn float %q
  ret float %r
}

define float @flag_of_comparison(float %x, float %y) {
  %differ = fcmp nsz une float %x, %y
  %r = select i1 %differ, float %x, float %y
  ret float %r
}

define float @legacy_product(float %x) {
  %r = call float @llvm.amdgcn.fmul.legacy(float %x, float 1.0)
  ret float %r
}

define float @median_with_zero(float %x, float %y) {
  %r = call float @llvm.amdgcn.fmed3.f32(float %x, float 0.0, float %y)
  ret float %r
}

define float @flag_of_sum(float %x, float %y, float %z) {
  %n = fneg float %x
  %p = fmul float %n, %y
  %r = fadd contract float %z, %p
  ret float %r
}

define float @legacy_subnormal(float %x) "denormal-fp-math-f32"="preserve-sign" {
  %r = call float @llvm.amdgcn.fmul.legacy(float %x, float 0x36A0000000000000)
  ret float %r
}

define float @magnitude_of_reciprocal() {
  %q = call float @llvm.amdgcn.rcp.f32(float 0xB6A0000000000000)
  %r = call float @llvm.fabs.f32(float %q)
  ret float %r
}

define float @sign_of_difference(float %x) {
  %d = fsub float -0.0, %x
  %r = call float @llvm.copysign.f32(float %x, float %d)
  ret float %r
}

define float @flag_of_max(float %x) {
  %low = call float @llvm.minnum.f32(float %x, float 1.0)
  %r = call nnan float @llvm.maxnum.f32(float %low, float 0.0)
  ret float %r
}

define half @negated_half_median(half %x, half %y, half %z) {
  %m = call nnan half @llvm.amdgcn.fmed3.f16(half %x, half %y, half %z)
  %r = fneg half %m
  ret half %r
}

define double @least_of_three(double %x, double %y, double %z) {
  %m = call double @llvm.minnum.f64(double %x, double %y)
  %r = call double @llvm.minnum.f64(double %m, double %z)
  ret double %r
}

define float @sign_of_min(float %x) {
  %a = call float @llvm.fabs.f32(float %x)
  %m = call float @llvm.minnum.f32(float 0x7FF0000020000000, float %a)
  %r = call float @llvm.copysign.f32(float %m, float -0.0)
  ret float %r
}

define <2 x half> @beside_a_product(half %x, half %y) {
  %p = fmul half %x, %y
  %low = insertelement <2 x half> poison, half %p, i32 0
  %r = insertelement <2 x half> %low, half %x, i32 1
  ret <2 x half> %r
}

define float @product_or_factor(float %x, float %y, i1 %c) "denormal-fp-math-f32"="preserve-sign" {
  %p = fmul float %x, %y
  %r = select nnan i1 %c, float %x, float %p
  ret float %r
}

define float @magnitude_of_root(float %x) {
  %s = call nsz float @llvm.sqrt.f32(float %x)
  %m = call float @llvm.minnum.f32(float 0.0, float %s)
  %r = call float @llvm.fabs.f32(float %m)
  ret float %r
}

define float @between_zeros(float %x, float %y) {
  %n = call float @llvm.minnum.f32(float -0.0, float %x)
  %p = fmul float %n, %y
  %low = call float @llvm.maxnum.f32(float 0.0, float %p)
  %r = call float @llvm.minnum.f32(float %low, float -0.0)
  ret float %r
}

define double @signed_as_unsigned(half %x) {
  %i = fptosi half %x to i32
  %f = uitofp i32 %i to float
  %r = fpext float %f to double
  ret double %r
}
