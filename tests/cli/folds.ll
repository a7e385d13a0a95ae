define float @src_third(float %x) {
  %r = fdiv float %x, 3.0
  ret float %r
}
define float @tgt_third(float %y) {
  %r = fmul float %y, 0x3FD5555560000000
  ret float %r
}
define float @src_allowed(float %x) {
  %r = fdiv arcp float %x, 3.0
  ret float %r
}
define float @tgt_allowed(float %x) {
  %r = fmul float %x, 0x3FD5555560000000
  ret float %r
}
define float @src(float %x) {
  %r = fdiv float %x, 4.0
  ret float %r
}
define float @tgt(float %x) {
  %r = fmul float %x, 0.25
  ret float %r
}
define float @src_flag(float %x) {
  %r = fadd float %x, 1.0
  ret float %r
}
define float @tgt_flag(float %x) {
  %r = fadd nnan float %x, 1.0
  ret float %r
}
define float @src_unlike(float %x) {
  ret float %x
}
define float @tgt_unlike(float %x, float %y) {
  ret float %x
}
define float @src_point(float %x) {
  ret float %x
}
define float @tgt_point(float %x) {
  %c = fcmp oeq float %x, 1234.5
  %r = select i1 %c, float 0.0, float %x
  ret float %r
}
define float @src_lost(float %x) {
  ret float %x
}
define float @tgt_lost(float %x) {
  %r = call float @missing(float %x)
  ret float %r
}
define i1 @src_guard(i1 %x, i1 %y) {
  %r = select i1 %x, i1 %y, i1 false
  ret i1 %r
}
define i1 @tgt_guard(i1 %x, i1 %y) {
  %r = and i1 %x, %y
  ret i1 %r
}
define float @tgt_misspelt(float %x) {
  %r = fadd float %x, %x
  ret float %r
}
define float @src_far(ptr %p, i32 %n) {
  %i = and i32 %n, 7
  %at = getelementptr float, ptr %p, i32 %i
  %r = load float, ptr %at
  ret float %r
}
define float @tgt_far(ptr %p, i32 %n) {
  %i = and i32 %n, 3
  %at = getelementptr float, ptr %p, i32 %i
  %r = load float, ptr %at
  ret float %r
}
