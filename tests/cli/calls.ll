; Functions as compilers write them: with calls, private memory, attributes and typed pointers.

$bounded = comdat any

define linkonce_odr hidden float @bounded(float %x, float %limit) noinline optnone comdat {
entry:
  %is_over = fcmp ogt float %x, %limit
  br i1 %is_over, label %over, label %under
over:
  ret float %limit
under:
  %half = fmul float %x, 0.5
  ret float %half
}

define internal void @add_to(ptr addrspace(5) %total, float %x) {
  %old = load float, ptr addrspace(5) %total
  %bounded = call float @bounded(float %x, float 3.0)
  %new = fadd float %old, %bounded
  store float %new, ptr addrspace(5) %total
  ret void
}

define float @summed(float %x) {
entry:
  %total = alloca float, align 4, addrspace(5)
  call void @llvm.lifetime.start.p5(i64 4, ptr addrspace(5) %total)
  store float 1.0, ptr addrspace(5) %total
  %first = call float @bounded(float %x, float 100.0)
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %term = phi float [ %first, %entry ], [ %larger, %loop ]
  call void @add_to(ptr addrspace(5) %total, float %term)
  %larger = fadd float %term, 2.0
  %next = add i32 %turn, 1
  %done = icmp eq i32 %next, 3
  br i1 %done, label %exit, label %loop
exit:
  %r = load float, ptr addrspace(5) %total
  ret float %r
}

define internal float @fetched(ptr addrspace(1) %from) {
  %value = load float, ptr addrspace(1) %from
  ret float %value
}

define amdgpu_kernel void @difference(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %group = call range(i32 0, 1024) i32 @llvm.amdgcn.workgroup.id.x()
  %after = add i32 %group, 1
  %second = getelementptr float, ptr addrspace(1) %in, i32 %after
  %a = call float @fetched(ptr addrspace(1) %in)
  %b = call float @fetched(ptr addrspace(1) %second)
  %r = fsub float %a, %b
  store float %r, ptr addrspace(1) %out
  ret void
}

define void @kept(ptr addrspace(1) %out, float %x) {
  %slot = alloca ptr addrspace(1), align 8, addrspace(5)
  store ptr addrspace(1) %out, ptr addrspace(5) %slot
  %to = load ptr addrspace(1), ptr addrspace(5) %slot
  %r = fneg float %x
  store float %r, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @typed(float addrspace(1)* %out, float %x) {
  %r = fadd float %x, 1.0
  store float %r, float addrspace(1)* %out
  ret void
}

define float @shifted(i32 %a, i32 %b, i32 range(i32 0, 64) %n) {
  %left = call i32 @llvm.fshl.i32(i32 %a, i32 %b, i32 %n)
  %right = call i32 @llvm.fshr.i32(i32 %a, i32 %b, i32 %n)
  %both = sub i32 %left, %right
  %r = bitcast i32 %both to float
  ret float %r
}
