; opt turns OpenCL's ldexp into the intrinsic, for a scalar and for a vector.
define float @scaled(float %x, i32 %n) {
  %r = call float @_Z5ldexpfi(float %x, i32 %n)
  ret float %r
}

define <3 x half> @scaled_halves(<3 x half> %x, <3 x i32> %n) {
  %r = call <3 x half> @_Z5ldexpDv3_DhDv3_i(<3 x half> %x, <3 x i32> %n)
  ret <3 x half> %r
}

declare float @_Z5ldexpfi(float, i32)
declare <3 x half> @_Z5ldexpDv3_DhDv3_i(<3 x half>, <3 x i32>)
