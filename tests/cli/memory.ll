%pair = type { float, float }

@steps = private unnamed_addr addrspace(4) constant [4 x float] [float 1.0, float 2.0, float 4.0, float 8.0], align 16

define float @from_table(float %x, i32 %n) {
  %at = and i32 %n, 3
  %place = getelementptr [4 x float], ptr addrspace(4) @steps, i32 0, i32 %at
  %step = load float, ptr addrspace(4) %place
  %last = load float, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @steps, i64 12)
  %r = call float @llvm.fma.f32(float %x, float %step, float %last)
  ret float %r
}

define float @walked(ptr addrspace(1) %in) {
entry:
  %end = getelementptr float, ptr addrspace(1) %in, i64 4
  br label %loop
loop:
  %place = phi ptr addrspace(1) [ %in, %entry ], [ %next, %loop ]
  %sum = phi float [ -0.0, %entry ], [ %more, %loop ]
  %value = load float, ptr addrspace(1) %place
  %more = fadd float %sum, %value
  %next = getelementptr float, ptr addrspace(1) %place, i64 1
  %done = icmp eq ptr addrspace(1) %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret float %more
}

define float @copied(float %x) {
  %row = alloca [4 x float], addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %row, ptr addrspace(4) @steps, i64 16, i1 false)
  call void @llvm.memset.p5.i64(ptr addrspace(5) %row, i8 0, i64 4, i1 false)
  %both = load %pair, ptr addrspace(5) %row
  %zero = extractvalue %pair %both, 0
  %two = extractvalue %pair %both, 1
  %r = call float @llvm.fma.f32(float %x, float %two, float %zero)
  ret float %r
}

define i32 @high_word(double %x) {
  %slot = alloca double, addrspace(5)
  %square = fmul double %x, 2.0
  store double %square, ptr addrspace(5) %slot
  %high = getelementptr i32, ptr addrspace(5) %slot, i32 1
  %word = load i32, ptr addrspace(5) %high
  %exponent = and i32 %word, 2146435072
  ret i32 %exponent
}

define void @lent(ptr addrspace(5) sret(%pair) %out, %pair %in) {
  %a = extractvalue %pair %in, 0
  %b = extractvalue %pair %in, 1
  %sum = fadd float %a, %b
  %new = insertvalue %pair %in, float %sum, 0
  store %pair %new, ptr addrspace(5) %out
  ret void
}

define amdgpu_kernel void @by_reference(i8 %padding, ptr addrspace(4) byref(%pair) align 16 %in, ptr addrspace(1) %out) {
  %second = getelementptr %pair, ptr addrspace(4) %in, i32 0, i32 1
  %x = load float, ptr addrspace(4) %second
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %size_at = getelementptr i8, ptr addrspace(4) %hidden, i64 12
  %size = load i16, ptr addrspace(4) %size_at
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %grid_at = getelementptr i8, ptr addrspace(4) %packet, i64 12
  %grid = load i32, ptr addrspace(4) %grid_at
  %a = uitofp i16 %size to float
  %b = uitofp i32 %grid to float
  %r = call float @llvm.fma.f32(float %x, float %a, float %b)
  store float %r, ptr addrspace(1) %out
  ret void
}

define float @accumulated(ptr addrspace(1) %total, float %step) {
  %old = atomicrmw fsub ptr addrspace(1) %total, float %step syncscope("agent") monotonic, align 4
  ret float %old
}

define i32 @counted(ptr addrspace(1) %count, i32 %bound) {
  %old = atomicrmw uinc_wrap ptr addrspace(1) %count, i32 %bound seq_cst
  ret i32 %old
}

define void @buffered(ptr addrspace(8) inreg %in, <4 x i32> inreg %out, i32 %offset) {
  %x = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %in, i32 %offset, i32 0, i32 0)
  %r = fmul float %x, 3.0
  call void @llvm.amdgcn.struct.buffer.store.f32(float %r, <4 x i32> %out, i32 1, i32 4, i32 0, i32 0)
  ret void
}

define i32 @"odd\22name"(i32 %a, i32 %b) {
  %sum = call i32 @llvm.sadd.sat.i32(i32 %a, i32 %b)
  %r = call i32 @llvm.bswap.i32(i32 %sum)
  ret i32 %r
}
