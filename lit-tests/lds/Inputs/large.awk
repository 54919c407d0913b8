# 10,000 variables over 1,000 kernels. Each kernel has five of its own, and calls five of 1,000 functions
# that have five each. The kernels that call a function lie far apart, so the sharing has no structure.
function use(first,   v) {
  for (v = first; v < first + 5; v++) print "  store volatile i8 1, ptr addrspace(3) @v" v
}
BEGIN {
  print "target triple = \"amdgcn-amd-amdhsa\""
  for (v = 0; v < 10000; v++)
    print "@v" v " = internal addrspace(3) global [" 1 + v * 37 % 200 " x i8] poison, align " 2 ^ (v % 5)
  for (k = 0; k < 1000; k++) {
    print "define internal void @f" k "() noinline {"
    use(5 * k)
    print "  ret void\n}\ndefine amdgpu_kernel void @k" k "() {"
    use(5000 + 5 * k)
    for (call = 1; call <= 5; call++) print "  call void @f" (k * (10 * call + 1) + call * call) % 1000 "()"
    print "  ret void\n}"
  }
}
