; One function for each of LLVM's faults in findings.md, which has the command that shows it.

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

define float @folded_reciprocal() {
  %r = call float @llvm.amdgcn.rcp.f32(float 0x47E0000000000000)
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

define float @even_root(float %x) {
  %r = call float @_Z5rootnfi(float %x, i32 -2)
  ret float %r
}
declare float @_Z5rootnfi(float, i32)

define i16 @saturated_short(float %x) {
  %r = call i16 @llvm.fptosi.sat.i16.f32(float %x)
  ret i16 %r
}

define i64 @saturated_long(half %x) {
  %r = call i64 @llvm.fptosi.sat.i64.f16(half %x)
  ret i64 %r
}

define <4 x i8> @spilt_byte(<4 x float> %x) {
  %r = fptoui <4 x float> %x to <4 x i8>
  ret <4 x i8> %r
}

define i32 @whole_brain(bfloat %x) {
  %r = call i32 @llvm.lrint.i32.bf16(bfloat %x)
  ret i32 %r
}

define float @widened_brain(bfloat %x, float %y) {
  %w = fpext bfloat %x to float
  %r = call float @llvm.maximumnum.f32(float %y, float %w)
  ret float %r
}

define bfloat @magnitude_of_brain(bfloat %x) {
  %m = call bfloat @llvm.maxnum.bf16(bfloat %x, bfloat 1.0)
  %r = call bfloat @llvm.fabs.bf16(bfloat %m)
  ret bfloat %r
}

define float @power_of_positive(float %x) {
  %r = call float @_Z4powrff(float %x, float 1.0)
  ret float %r
}
declare float @_Z4powrff(float, float)

define bfloat @brain_from_bit(i1 %c) {
  %r = uitofp i1 %c to bfloat
  ret bfloat %r
}

define <2 x bfloat> @brain_sum(<2 x bfloat> %x, <2 x bfloat> %y) {
  %r = fadd <2 x bfloat> %x, %y
  ret <2 x bfloat> %r
}

define half @untyped_word(i32 %n) {
  %r = sitofp i32 %n to half
  ret half %r
}

define half @half_remainder(half %x, half %y) {
  %r = frem half %x, %y
  ret half %r
}

define i32 @whole_field(i32 %n) {
  %is_zero = icmp eq i32 %n, 0
  br i1 %is_zero, label %done, label %divide
divide:
  %quotient = udiv i32 128, %n
  br label %done
done:
  %r = phi i32 [ 0, %0 ], [ %quotient, %divide ]
  ret i32 %r
}

define float @uniform_phi(float %x, float %y) {
  %less = fcmp olt float %x, %y
  br i1 %less, label %done, label %other
other:
  %negative = fsub float 0.0, 1.0
  br label %done
done:
  %r = phi float [ 1.0, %0 ], [ %negative, %other ]
  ret float %r
}

define <4 x i8> @bytes_of_magnitude(bfloat %x) {
  %pair = insertelement <2 x bfloat> <bfloat -1.0, bfloat poison>, bfloat %x, i32 1
  %m = call <2 x bfloat> @llvm.fabs.v2bf16(<2 x bfloat> %pair)
  %r = bitcast <2 x bfloat> %m to <4 x i8>
  ret <4 x i8> %r
}

define <2 x bfloat> @beside_negative_brain(bfloat %x) {
  %pair = insertelement <2 x bfloat> zeroinitializer, bfloat %x, i32 1
  %r = fmul <2 x bfloat> %pair, <bfloat -0.0, bfloat -0.0>
  ret <2 x bfloat> %r
}

define half @half_quotient(half %x, half %y) {
  %r = fdiv half %x, %y
  ret half %r
}

define float @extended_bits(i16 %n) {
  %w = sext i16 %n to i32
  %x = bitcast i32 %w to float
  %r = call float @llvm.floor.f32(float %x)
  ret float %r
}

define bfloat @bit_to_brain(i1 %c) {
  %r = uitofp i1 %c to bfloat
  ret bfloat %r
}

define <3 x i32> @three_exponents(<3 x half> %x) {
  %both = call { <3 x half>, <3 x i32> } @llvm.frexp.v3f16.v3i32(<3 x half> %x)
  %r = extractvalue { <3 x half>, <3 x i32> } %both, 1
  ret <3 x i32> %r
}

define half @half_division(half %x, half %y) {
  %r = fdiv half %x, %y
  ret half %r
}

define float @reversed_clamp(float %x) {
  %low = call float @llvm.minnum.f32(float %x, float 1.0)
  %r = call float @llvm.maxnum.f32(float %low, float 0.0)
  ret float %r
}

define i64 @saturated_negative(half %x) {
  %r = call i64 @llvm.fptosi.sat.i64.f16(half %x)
  ret i64 %r
}
