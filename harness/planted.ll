; llc compiles each of these correctly, until harness/planted plants a fault.

define float @sum(float %a, float %b) {
  %r = fadd float %a, %b
  ret float %r
}

define float @flushed_sum(float %a, float %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %r = fadd float %a, %b
  ret float %r
}

define float @product_and_sum(float %a, float %b, float %c) {
  %p = fmul float %a, %b
  %r = fadd float %p, %c
  ret float %r
}

define float @quotient(float %a, float %b) {
  %r = fdiv float %a, %b
  ret float %r
}

define double @wide_quotient(double %a, double %b) {
  %r = fdiv double %a, %b
  ret double %r
}

define float @root(float %a) {
  %r = call float @llvm.sqrt.f32(float %a)
  ret float %r
}

define i32 @whole_quotient(i32 %a, i32 %b) {
  %r = sdiv i32 %a, %b
  ret i32 %r
}

define i32 @whole_remainder(i32 %a, i32 %b) {
  %r = urem i32 %a, %b
  ret i32 %r
}

define float @power_of_two(float %a) {
  %r = call float @llvm.exp2.f32(float %a)
  ret float %r
}

define float @rough_quotient(float %a, float %b) {
  %r = fdiv afn float %a, %b
  ret float %r
}

define float @two_constants(float %a, float %b) {
  %p = fcmp oeq float %a, 3.0
  %q = fcmp oeq float %b, 7.0
  %both = and i1 %p, %q
  %r = select i1 %both, float 1.0, float 0.0
  ret float %r
}

define float @up_to(float %a, float %b, float %c) {
  %s = fadd float %a, %b
  %p = fcmp ole float %c, 37.0
  %r = select i1 %p, float %s, float 0.0
  ret float %r
}

define float @past_a_count(float %a, i32 %m, i32 %n) {
  %total = add i32 %m, %n
  %p = icmp sgt i32 %total, 12345
  br i1 %p, label %past, label %within
past:
  %r = fneg float %a
  ret float %r
within:
  ret float %a
}

define float @by_key(float %a, i64 %key) {
  switch i64 %key, label %other [ i64 9223372036854775807, label %last
                                  i64 81985529216486895, label %odd ]
last:
  ret float 1.0
odd:
  ret float 2.0
other:
  ret float %a
}

define <16 x float> @many_sums(<16 x float> %a, <16 x float> %b) {
  %r = fadd <16 x float> %a, %b
  ret <16 x float> %r
}

define signext i16 @signed_short(float %a) {
  %bits = bitcast float %a to i32
  %r = trunc i32 %bits to i16
  ret i16 %r
}

define zeroext i8 @unsigned_byte(float %a) {
  %bits = bitcast float %a to i32
  %r = trunc i32 %bits to i8
  ret i8 %r
}

define amdgpu_kernel void @stored_product(ptr addrspace(1) %out, float %a, float %b) {
  %r = fmul float %a, %b
  store float %r, ptr addrspace(1) %out
  ret void
}

define float @loaded(ptr addrspace(1) %from) {
  %r = load float, ptr addrspace(1) %from
  ret float %r
}

define amdgpu_gfx float @graphics_sum(float %a, float %b) {
  %r = fadd float %a, %b
  ret float %r
}

define float @windowed(float %a, float %b) {
  %above = fcmp ogt float %a, 100.0
  %below = fcmp olt float %a, 101.0
  %within = and i1 %above, %below
  %p = fmul float %b, %a
  %small = fcmp ole float %p, 201.0
  %all = and i1 %within, %small
  %r = select i1 %all, float %a, float %b
  ret float %r
}

define float @hashed(i32 %n, float %a) {
  %mixed = mul i32 %n, 1664525
  %hash = add i32 %mixed, 1013904223
  %low = icmp ule i32 %hash, 123456789
  %r = select i1 %low, float 1.0, float %a
  ret float %r
}

; As `clang -g` writes a function.
define dso_local float @with_debug_info(float noundef %a, float noundef %b) #0 !dbg !3 {
    #dbg_value(float %a, !6, !DIExpression(), !7)
  %r = fmul float %a, %b, !dbg !7
  ret float %r, !dbg !7
}

attributes #0 = { nounwind "denormal-fp-math-f32"="preserve-sign,preserve-sign" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "product.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "with_debug_info", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !5)
!5 = !{}
!6 = !DILocalVariable(name: "a", arg: 1, scope: !3, file: !1, line: 1)
!7 = !DILocation(line: 1, scope: !3)
