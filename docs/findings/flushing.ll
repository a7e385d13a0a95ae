; Those of LLVM's faults that need a denormal mode, which is spelt as LLVM 23 has it.
; foldcheck respells it for an older llc, where it is "denormal-fp-math" or "denormal-fp-math-f32".

define double @subnormal_factor(double %x) denormal_fpenv(preservesign) {
  %r = fmul double %x, 0x0000000000000001
  ret double %r
}

define <2 x half> @folded_vector() denormal_fpenv(preservesign) {
  %r = fmul <2 x half> splat (half 0xH7C00), splat (half 0xH0001)
  ret <2 x half> %r
}

define float @kept_result(float %x) denormal_fpenv(float: ieee|preservesign) {
  %r = call float @llvm.exp2.f32(float %x)
  ret float %r
}

define amdgpu_ps float @old_total(ptr addrspace(1) inreg %total) denormal_fpenv(float: preservesign) {
  %old = atomicrmw fadd ptr addrspace(1) %total, float -0.5 syncscope("agent") monotonic
  ret float %old
}

define float @scaled_far_down(float %x) denormal_fpenv(float: preservesign) {
  %r = call float @llvm.ldexp.f32.i32(float %x, i32 -149)
  ret float %r
}

define float @product_or_factor(float %x, float %y, i1 %c) denormal_fpenv(float: preservesign) {
  %p = fmul float %x, %y
  %r = select nnan i1 %c, float %x, float %p
  ret float %r
}

define bfloat @larger_brain(bfloat %x, bfloat %y) denormal_fpenv(preservesign) {
  %r = call bfloat @llvm.maximumnum.bf16(bfloat %x, bfloat %y)
  ret bfloat %r
}
