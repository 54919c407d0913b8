! A launch copies no descriptor that the device has seen before.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: %ompforge sim flang -fopenmp --offload-arch=sm_90 -O2 %s -o program
! RUN: env OMPFORGE_SIM_STATS=1 ./program steps 2>&1 | FileCheck %s --check-prefix=STEPS
! RUN: env OMPFORGE_SIM_STATS=1 ./program sums 2>&1 | FileCheck %s --check-prefix=SUMS
! RUN: env OMPFORGE_SIM_STATS=1 ./program slices 2>&1 | FileCheck %s --check-prefix=SLICES
! RUN: env OMPFORGE_SIM_STATS=1 ./program changed 2>&1 | FileCheck %s --check-prefix=CHANGED
! RUN: env OMPFORGE_SIM_STATS=1 ./program absent 2>&1 | FileCheck %s --check-prefix=ABSENT
! RUN: env OMPFORGE_SIM_STATS=1 ./program table 2>&1 | FileCheck %s --check-prefix=TABLE
! RUN: env OMPFORGE_NO_QUEUE=1 ./program steps
module kernels
  implicit none
contains
  subroutine advance(old, new, amount)
    integer :: old(:), new(:), i
    integer, value :: amount
    !$omp target teams distribute parallel do
    do i = 1, size(new)
      new(i) = old(i) + amount
    end do
  end subroutine

  integer function total(a)
    integer, allocatable :: a(:)
    integer :: i
    total = 0
    !$omp target teams distribute parallel do reduction(+: total)
    do i = 1, size(a)
      total = total + a(i)
    end do
  end function

  subroutine tally(a, table)
    integer :: a(:), table(100), i
    !$omp target teams distribute parallel do reduction(+: table)
    do i = 1, size(a)
      table(1 + a(i)) = table(1 + a(i)) + 1
    end do
  end subroutine

  subroutine drop_first(p, length)
    integer, pointer :: p(:)
    integer :: length(1)
    !$omp target
    p => p(2:)
    length(1) = size(p)
    !$omp end target
  end subroutine
end module

program queue
  use kernels
  implicit none
  integer, allocatable, target :: a(:), b(:)
  integer, pointer :: p(:)
  character(8) :: mode
  integer :: step, first, last, length(1), table(100)
  call get_command_argument(1, mode)
  allocate (a(128), b(128), source=0)
  if (mode /= 'absent') then
    !$omp target enter data map(to: a, b, length)
  end if
  select case (mode)
  case ('steps', 'absent')
    ! STEPS: "launches": 200, "waits": {{[0-9]}}, {{.*}} "bytes_to_device": {{1[0-9][0-9][0-9]}}, {{.*}} "libomptarget_launches": 1,
    ! A near miss: the data itself must be copied.
    ! ABSENT: "launches": 200, {{.*}} "libomptarget_launches": 200,
    do step = 1, 100
      call advance(a, b, 1)
      call advance(b, a, 2)
    end do
    !$omp target update from(a)
    if (any(a /= 300)) error stop 'steps'
  case ('sums')
    ! SUMS: "launches": 200, {{.*}} "bytes_from_device": {{[0-9]?[0-9]}}, "libomptarget_launches": 3,
    do step = 1, 100
      call advance(a, a, 1)
      if (total(a) /= 128 * step) error stop 'sums'
    end do
  case ('slices')
    ! More descriptors than there is room for. Each new length asks libomptarget for the geometry.
    ! SLICES: "launches": 8256, {{.*}} "libomptarget_launches": 128,
    do last = 0, 127
      do first = 1, 128 - last
        call advance(a(first:first + last), a(first:first + last), 1)
      end do
    end do
    !$omp target update from(a)
    if (any(a /= [(step * (129 - step), step = 1, 128)])) error stop 'slices'
  case ('table')
    ! libomptarget maps the table. Only in the first launch does it also copy the descriptor's address back.
    ! TABLE: "launches": 10, {{.*}} "bytes_from_device": 40{{[01][0-9]}}, "libomptarget_launches": 10,
    table = 0
    do step = 1, 10
      call tally(a, table)
    end do
    if (table(1) /= 1280 .or. any(table(2:) /= 0)) error stop 'table'
  case ('changed')
    ! A near miss: the kernel writes its descriptor.
    ! CHANGED: "launches": 10, {{.*}} "libomptarget_launches": 10,
    do step = 1, 10
      p => a
      call drop_first(p, length)
    end do
    !$omp target update from(length)
    if (length(1) /= 127) error stop 'changed'
  end select
end program
