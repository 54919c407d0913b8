! What one thread writes in a kernel's only loop, others may read after it. A mapped descriptor stays up to date.
! RUN: env OMPFORGE_SIM_SEED=3 %sim-run-rewritten 5 sm_90,gfx90a %s
program after_the_loop
  implicit none
  integer :: i, round, found(1), bins(4)
  integer, pointer :: old(:), new(:), spare(:)
  logical :: seen

  found = 0; seen = .false.
  !$omp target
  !$omp parallel do
  do i = 1, 100
    if (i == 50) seen = .true.
  end do
  if (seen) found(1) = 1
  !$omp end target
  if (found(1) /= 1) error stop 'flag'

  !$omp target
  block
    integer :: row(8)
    !$omp parallel do
    do i = 1, 8
      row(i) = i
    end do
    found(1) = row(1) + row(8)
  end block
  !$omp end target
  if (found(1) /= 9) error stop 'block'

  bins = 1
  !$omp target parallel do simd reduction(+: bins)
  do i = 1, 100
    bins(1 + mod(i, 4)) = bins(1 + mod(i, 4)) + 1
  end do
  !$omp target teams distribute parallel do simd reduction(+: bins)
  do i = 1, 400
    bins(1 + mod(i, 4)) = bins(1 + mod(i, 4)) + 1
  end do
  if (any(bins /= 126)) error stop 'lanes'

  allocate (old(10), new(10))
  old = 0; new = 0
  !$omp target data map(old, new)
  do round = 1, 6
    if (round /= 3) then
      spare => old; old => new; new => spare
    end if
    !$omp target teams distribute parallel do
    do i = 1, 10
      new(i) = round + 0 * old(i)
    end do
    !$omp target update from(new)
    if (any(new /= round)) error stop 'swapped'
  end do
  !$omp end target data
end program
