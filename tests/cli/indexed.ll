%struct.Pair = type { float, [2 x float] }

@half = addrspace(4) constant float 5.000000e-01, align 4

; A counted loop over two arguments.
define amdgpu_kernel void @doubled(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr float, ptr addrspace(1) %in, i32 %i
  %value = load float, ptr addrspace(1) %from
  %twice = fadd float %value, %value
  %back = sub i32 2, %i
  %to = getelementptr float, ptr addrspace(1) %out, i32 %back
  store float %twice, ptr addrspace(1) %to
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; An operand picks the element of an argument.
define float @picked(ptr addrspace(1) %table, i32 %n) {
  %at = getelementptr float, ptr addrspace(1) %table, i32 %n
  %value = load float, ptr addrspace(1) %at
  %scale = load float, ptr addrspace(4) @half, align 4
  %r = fmul float %value, %scale
  ret float %r
}

; An operand picks which element of a private array is overwritten.
define float @replaced(float %x, float %y, i32 %n) {
  %pair = alloca %struct.Pair, addrspace(5)
  %first = getelementptr %struct.Pair, ptr addrspace(5) %pair, i32 0, i32 1, i32 0
  %second = getelementptr %struct.Pair, ptr addrspace(5) %pair, i32 0, i32 1, i32 1
  store float %x, ptr addrspace(5) %first
  store float %x, ptr addrspace(5) %second
  %bit = and i32 %n, 1
  %chosen = getelementptr %struct.Pair, ptr addrspace(5) %pair, i32 0, i32 1, i32 %bit
  store float %y, ptr addrspace(5) %chosen
  %a = load float, ptr addrspace(5) %first
  %b = load float, ptr addrspace(5) %second
  %r = fsub float %a, %b
  ret float %r
}

%0 = type { float, float }

; A type and a value have the same name.
define %0 @both(float %0) {
  %2 = fneg float %0
  %3 = insertvalue %0 poison, float %0, 0
  %4 = insertvalue %0 %3, float %2, 1
  ret %0 %4
}
