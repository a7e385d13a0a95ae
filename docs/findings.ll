; One function for each way in which llc's code for AMDGPU breaks LangRef. See findings.md.
; foldcheck check docs/findings.ll --device llc:gfx1030

define float @zero_minus(float %x, float %y) {
  %d = fsub float 0.0, %x
  %r = fmul float %d, %y
  ret float %r
}

define float @select_to_min(float %x) {
  %less = fcmp olt float %x, 0.0
  %r = select i1 %less, float %x, float 0.0
  ret float %r
}

define half @narrowed_product(float %x, float %y) {
  %p = fmul float %x, %y
  %r = fptrunc float %p to half
  ret half %r
}

define float @negated_legacy_product(float %x, float %y) {
  %p = call float @llvm.amdgcn.fmul.legacy(float %x, float %y)
  %r = fneg float %p
  ret float %r
}

define float @negated_median(float %x, float %y, float %z) {
  %m = call float @llvm.amdgcn.fmed3.f32(float %x, float %y, float %z)
  %r = fneg float %m
  ret float %r
}

define float @median_without_clamp(float %x) "amdgpu-dx10-clamp"="false" {
  %r = call float @llvm.amdgcn.fmed3.f32(float 0.0, float 1.0, float %x)
  ret float %r
}

define float @min_max_to_median(float %p, float %q, float %s) {
  %x = fadd float %p, 0.5
  %y = fadd nnan float %q, 0.5
  %z = fadd nnan float %s, 0.5
  %low = call float @llvm.minnum.f32(float %x, float %y)
  %high = call float @llvm.maxnum.f32(float %x, float %y)
  %middle = call float @llvm.minnum.f32(float %high, float %z)
  %r = call float @llvm.maxnum.f32(float %low, float %middle)
  ret float %r
}

define float @largest_of_three(float %x, float %y, float %z) {
  %two = call float @llvm.maxnum.f32(float %x, float %y)
  %r = call float @llvm.maxnum.f32(float %z, float %two)
  ret float %r
}

define i1 @any_is_less(float %x, float %y, float %z, float %limit) {
  %first = fcmp olt float %x, %limit
  %second = fcmp olt float %y, %limit
  %third = fcmp olt float %z, %limit
  %either = or i1 %first, %second
  %r = or i1 %either, %third
  ret i1 %r
}

define float @clamped_fraction(float nofpclass(nan) %x) {
  %whole = call float @llvm.floor.f32(float %x)
  %part = fsub float %x, %whole
  %r = call float @llvm.minnum.f32(float %part, float 0x3FEFFFFFE0000000)
  ret float %r
}

define float @guarded_root(float %x) {
  %root = call float @llvm.sqrt.f32(float %x)
  %negative = fcmp olt float %x, 0.0
  %r = select i1 %negative, float 0x7FF8000000000000, float %root
  ret float %r
}

define float @reciprocal_root(float %x) {
  %root = call float @llvm.sqrt.f32(float %x)
  %r = fdiv arcp float 1.0, %root
  ret float %r
}

define float @distributed(float %x, float %y) {
  %next = fadd ninf float %y, 1.0
  %r = fmul contract float %x, %next
  ret float %r
}

define float @remainder(float %x, float %y) {
  %r = frem float %x, %y
  ret float %r
}

define half @power_of_ten(half %x) {
  %r = call half @llvm.exp10.f16(half %x)
  ret half %r
}

define i32 @second_exponent(float %x) {
  %once = call { float, i32 } @llvm.frexp.f32.i32(float %x)
  %fraction = extractvalue { float, i32 } %once, 0
  %twice = call { float, i32 } @llvm.frexp.f32.i32(float %fraction)
  %r = extractvalue { float, i32 } %twice, 1
  ret i32 %r
}

define i1 @to_bit(float %x) {
  %r = fptoui float %x to i1
  ret i1 %r
}

define <2 x half> @beside_negative_zero(half %x) {
  %r = insertelement <2 x half> <half 0.0, half -0.0>, half %x, i32 0
  ret <2 x half> %r
}

define double @subnormal_factor(double %x) "denormal-fp-math"="preserve-sign" {
  %r = fmul double %x, 0x0000000000000001
  ret double %r
}

define <2 x half> @folded_vector() "denormal-fp-math"="preserve-sign" {
  %r = fmul <2 x half> splat (half 0xH7C00), splat (half 0xH0001)
  ret <2 x half> %r
}

define float @folded_reciprocal() {
  %r = call float @llvm.amdgcn.rcp.f32(float 0x47E0000000000000)
  ret float %r
}

define float @kept_result(float %x) "denormal-fp-math-f32"="ieee,preserve-sign" {
  %r = call float @llvm.exp2.f32(float %x)
  ret float %r
}

define float @sine(float %x) {
  %r = call float @llvm.sin.f32(float %x)
  ret float %r
}

define float @power(float %x, float %y) {
  %r = call float @llvm.pow.f32(float %x, float %y)
  ret float %r
}

define half @rounded_twice(half %x) {
  %wide = fpext half %x to float
  %product = fmul float %wide, 0x3FE6666660000000
  %r = fptrunc float %product to half
  ret half %r
}

define half @mode_left_set(float %x) {
  %r = call half @llvm.fptrunc.round.f16.f32(float %x, metadata !"round.upward")
  ret half %r
}

define float @median_of_zeros(float %x) {
  %r = call float @llvm.amdgcn.fmed3.f32(float %x, float 0.0, float 1.0)
  ret float %r
}

define bfloat @integer_to_brain(i32 %n) {
  %r = sitofp i32 %n to bfloat
  ret bfloat %r
}

define bfloat @fused_brains(bfloat %x, bfloat %y, bfloat %z) {
  %r = call bfloat @llvm.fma.bf16(bfloat %x, bfloat %y, bfloat %z)
  ret bfloat %r
}

define amdgpu_ps float @old_total(ptr addrspace(1) inreg %total) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %old = atomicrmw fadd ptr addrspace(1) %total, float -0.5 syncscope("agent") monotonic
  ret float %old
}

define i32 @low_bits(i32 %n, i32 %count) {
  %spare = sub i32 32, %count
  %mask = lshr i32 -1, %spare
  %r = and i32 %mask, %n
  ret i32 %r
}

define i32 @short_quotient(i32 %n, i32 %d) {
  %short_n = and i32 %n, 16777215
  %short_d = and i32 %d, 16777215
  %r = udiv i32 %short_n, %short_d
  ret i32 %r
}

define i32 @least_over_minus_one(i32 %n, i32 %d) {
  %short_n = ashr i32 %n, 16
  %short_d = ashr i32 %d, 16
  %r = sdiv i32 %short_n, %short_d
  ret i32 %r
}

define i64 @widened_quotient(i64 %n, i64 %d) {
  %high_n = ashr i64 %n, 32
  %high_d = ashr i64 %d, 32
  %r = udiv i64 %high_n, %high_d
  ret i64 %r
}

define i8 @leading_zeros(i8 %n) {
  %count = call i8 @llvm.ctlz.i8(i8 %n, i1 false)
  %is_zero = icmp eq i8 %n, 0
  %r = select i1 %is_zero, i8 -1, i8 %count
  ret i8 %r
}

define i8 @odd_product(i8 %a, ptr addrspace(1) %p) {
  %bytes = load <3 x i8>, ptr addrspace(1) %p
  %b = extractelement <3 x i8> %bytes, i64 0
  %product = mul i8 %a, %b
  %odd = or i8 %product, 1
  %square = mul i8 %a, %a
  %r = add i8 %odd, %square
  ret i8 %r
}

define amdgpu_ps i16 @scalar_result(i16 inreg %a, i16 inreg %b) {
  %r = call i16 @llvm.uadd.sat.i16(i16 %a, i16 %b)
  ret i16 %r
}
