! flang leaves out the barrier at the end of `do`. It is put back, except where the region ends.
! RUN: %sim-run-rewritten 2 sm_90,gfx90a %s
! RUN: %device-ir sm_90 %s | FileCheck %s
module kernels
contains
  ! CHECK-LABEL: define {{.*}}Pmirror_l
  ! CHECK:       call void @llvm.nvvm.barrier
  subroutine mirror(a, b, n)
    integer, value :: n
    integer :: a(n), b(n)
    !$omp target parallel
    !$omp do
    do i = 1, n
      a(i) = i
    end do
    !$omp do
    do i = 1, n
      b(i) = a(n + 1 - i)
    end do
    !$omp end target parallel
  end subroutine

  ! CHECK-LABEL: define {{.*}}Pnegate_l
  ! CHECK-NOT:   call void @llvm.nvvm.barrier
  ! CHECK:       {{^}}}
  subroutine negate(a, n)
    integer, value :: n
    integer :: a(n)
    !$omp target parallel do
    do i = 1, n
      a(i) = -a(i)
    end do
  end subroutine
end module

program barriers
  use kernels
  integer :: a(300), b(300)
  call mirror(a, b, 300)
  call negate(b, 300)
  if (any(b /= [(i - 301, i = 1, 300)])) error stop 'wrong'
end program
