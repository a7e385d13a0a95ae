; gfx7 has no instruction that tests a half's class, so llc makes the test of others.
define i1 @is_zero_or_subnormal(half %x) {
  %r = call i1 @llvm.is.fpclass.f16(half %x, i32 240)
  ret i1 %r
}

define <2 x i1> @are_nans(<2 x half> %x) {
  %r = call <2 x i1> @llvm.is.fpclass.v2f16(<2 x half> %x, i32 3)
  ret <2 x i1> %r
}
