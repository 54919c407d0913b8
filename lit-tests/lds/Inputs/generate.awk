# awk -v seed=N -v shared=0|1 -f generate.awk
# Writes a random program as whole.ll, and the same program in two parts as half0.ll and half1.ll.
# No two variables have the same size, so sizes identify them after any renaming. With shared=0 there
# are no pins and no variable is used in both halves, which LLVM's lowering could not cope with.

# Park and Miller's generator, so that every awk makes the same program.
function random(bound) {
  state = state * 16807 % 2147483647
  return int(state / 64) % bound
}

function choose_variables(   v, pinned_to) {
  for (v = 0; v < variables; v++) {
    home[v] = random(2)
    exported[v] = shared && random(2)
    alignment[v] = 2 ^ random(6)
    do bytes[v] = 1 + random(random(3) ? 24 : 400); while (size_taken[bytes[v]]++)
    if (shared && !random(8)) {
      pinned_to += random(40) + alignment[v]
      pin[v] = pinned_to - pinned_to % alignment[v]
      pinned_to = pin[v] + bytes[v]
    } else if (!random(10)) {
      bytes[v] = 0
      exported[v] = 1
    }
  }
}

# Callees are external, so that either half can call them. Names of internal variables recur in both.
function body(side, part,   text, step, v, f) {
  for (step = random(5); step >= 0; step--) {
    v = random(variables)
    f = random(functions)
    if (random(2) && (exported[v] || home[v] == side))
      text = text "  store volatile i8 " v ", ptr addrspace(3) " address(v, part) "\n"
    else if (random(12))
      text = text "  call void @f" f "()\n"
    else
      # LLVM 19's back end fails on a tail call through a pointer in vector registers.
      text = text "  %p" step " = load volatile ptr, ptr addrspace(1) @slot" side "\n  notail call void %p" step "()\n"
  }
  # A condition that nobody knows keeps the optimizer from finding endless recursion.
  return "  %c = load volatile i1, ptr addrspace(1) @go\n  br i1 %c, label %work, label %done\nwork:\n" text "  br label %done\ndone:\n  ret void\n}"
}

function name(v, part) {
  return exported[v] || part == "whole" ? "@v" v : "@local" int(rank[v])
}

function address(v, part) {
  return random(2) || bytes[v] < 2 ? name(v, part) : "getelementptr (i8, ptr addrspace(3) " name(v, part) ", i32 1)"
}

function write_variable(v, part, file,   type, here) {
  type = "addrspace(3) global [" bytes[v] " x i8]"
  here = part == "whole" || part == home[v]
  if (bytes[v] == 0 || exported[v] && !here)
    print name(v, part) " = external " type ", align " alignment[v] > file
  else if (here)
    print name(v, part) " = " (exported[v] ? "" : "internal ") type " poison, align " alignment[v] \
      (v in pin ? ", !absolute_symbol !{i32 " pin[v] ", i32 " pin[v] + 1 "}" : "") > file
}

function write(part, file,   v, f, side, text, attributes) {
  state = body_state
  print "target triple = \"amdgcn-amd-amdhsa\"\n@go = external addrspace(1) global i1" > file
  for (v = 0; v < variables; v++) write_variable(v, part, file)
  for (side = 0; side < 2; side++) {
    text = "@slot" side " = addrspace(1) global ptr @f" random(functions)
    if (part == "whole" || part == side) print text > file
  }
  for (f = 0; f < functions + kernels; f++) {
    side = f < functions ? random(2) : f % 2
    attributes = (random(2) ? " noinline" : "") (random(3) ? "" : " \"amdgpu-no-lds-kernel-id\"")
    text = "define " (f < functions ? "void @f" f : "amdgpu_kernel void @k" f) "()" attributes " {\n" body(side, part)
    if (part == "whole" || part == side) print text > file
    else if (f < functions) print "declare void @f" f "()" > file
  }
}

BEGIN {
  state = seed * 7919 + 12345
  variables = 2 + random(14)
  functions = 2 + random(9)
  kernels = 2 + random(6)
  choose_variables()
  for (v = 0; v < variables; v++) rank[v] = count[home[v]]++
  body_state = state
  write("whole", "whole.ll")
  write(0, "half0.ll")
  write(1, "half1.ll")
}
