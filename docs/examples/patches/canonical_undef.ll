; Whatever an undefined float is taken to be, its canonical form is no signalling NaN.
define amdgpu_kernel void @canonical_undef(float addrspace(1)* %out) {
  %canonical = call float @llvm.canonicalize.f32(float undef)
  store float %canonical, float addrspace(1)* %out
  ret void
}
