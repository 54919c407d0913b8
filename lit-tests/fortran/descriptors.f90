! A kernel reads the descriptors that it is handed once, unless it may change one.
! RUN: %device-ir sm_90 %s | FileCheck %s
! RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK
! RUN: %sim-run-rewritten 5 sm_90,gfx90a %s
module kernels
  implicit none
  type pair
    integer :: first, second
  end type
contains
  ! LLVM alone could not move the loads of `b`, which only some iterations reach.
  ! CHECK-LABEL: define {{.*}}Pblend_l
  ! CHECK:       load ptr addrspace(1)
  ! CHECK:       phi i32
  ! CHECK-NOT:   load {{ptr|i64}}
  ! CHECK:       {{^}}}
  subroutine blend(a, b)
    real :: a(:)
    real, optional :: b(:)
    logical :: has_b
    integer :: i
    has_b = present(b)
    !$omp target teams distribute parallel do
    do i = 1, size(a)
      if (has_b .and. a(i) > 0) a(i) = a(i) + b(i)
    end do
  end subroutine

  ! Only the first of five addresses is multiplied out.
  ! CHECK-LABEL:   define {{.*}}Psmooth_l
  ! CHECK:         load float
  ! CHECK-NOT:     mul {{.*}}i64
  ! CHECK-COUNT-4: load float
  subroutine smooth(u, v)
    real :: u(0:, 0:), v(:, :)
    integer :: i, j
    !$omp target teams distribute parallel do collapse(2)
    do j = 1, size(v, 2)
      do i = 1, size(v, 1)
        v(i, j) = u(i - 1, j) + 2 * u(i + 1, j) + 3 * u(i, j - 1) + 4 * u(i, j + 1) + 5 * u(i, j)
      end do
    end do
  end subroutine

  ! Its elements are not as large as what is read of them, so the second version is not the one that runs.
  subroutine copy_part(pairs)
    type(pair) :: pairs(:)
    integer :: i
    ! REMARK: descriptors.f90:[[#@LINE+1]]:{{.*}}[OF160]
    !$omp target teams distribute parallel do
    do i = 1, size(pairs)
      pairs(i)%first = pairs(i)%second
    end do
  end subroutine

  ! A near miss: an index that wraps before it is widened is no neighbour.
  subroutine wrap(a, offset)
    integer :: a(-128:)
    integer(1), value :: offset
    integer(1) :: index
    integer :: i
    !$omp target teams distribute parallel do private(index)
    do i = 1, 1
      index = int(i, 1) + offset
      a(index) = 1
      index = int(mod(index + 1 + 128, 256) - 128, 1)
      a(index) = 2
    end do
  end subroutine

  ! A near miss: the kernel changes the descriptor between two accesses.
  subroutine repoint(p, other, got)
    integer, pointer :: p(:)
    integer, target :: other(5)
    integer :: got(3)
    !$omp target
    got(1) = p(1)
    p => other(2:)
    got(2) = p(1)
    got(3) = size(p)
    !$omp end target
  end subroutine
end module

program descriptors
  use kernels
  implicit none
  real :: a(300), b(300), u(0:21, 0:11), v(20, 10)
  integer, target :: first(2) = 7, other(5) = [1, 2, 3, 4, 5]
  integer, pointer :: p(:)
  type(pair) :: pairs(50)
  integer :: got(3), ring(-128:127), i
  a = [(mod(i, 2), i = 1, 300)]; b = 10
  call blend(a, b)
  call blend(a)
  if (any(a /= [(11 * mod(i, 2), i = 1, 300)])) error stop 'present'

  u = reshape([(mod(i * i, 17), i = 1, size(u))], shape(u))
  call smooth(u, v)
  if (any(v /= u(:19, 1:10) + 2 * u(2:, 1:10) + 3 * u(1:20, :9) + 4 * u(1:20, 2:) + 5 * u(1:20, 1:10))) error stop 'steps'

  pairs = [(pair(0, i), i = 1, 50)]
  call copy_part(pairs)
  if (any(pairs%first /= [(i, i = 1, 50)])) error stop 'wide elements'

  ring = 0
  call wrap(ring, 126_1)
  if (ring(127) /= 1 .or. ring(-128) /= 2) error stop 'wrap'

  p => first
  call repoint(p, other, got)
  if (any(got /= [7, 2, 4])) error stop 'repoint'
end program
