! RUN: %sim-run-rewritten 7 sm_90,gfx90a %s
! Without atomics, threads and teams keep real copies of a long array.
! RUN: env OMPFORGE_OPTIONS='fatal-faults;no-fp-atomics' %sim-run-rewritten 7 sm_90 %s
! RUN: %remarks sm_90 %s | FileCheck %s
program reductions
  implicit none
  integer, parameter :: n = 1000
  integer :: x(n), i, j, most, bins(-3:96), pairs(2, 3), rank(n)
  real(8) :: total, weights(10, 9)
  logical :: all_small
  complex :: z, waves(2, 40)
  x = [(mod(i * i, 90), i = 1, n)]

  total = 1; most = -1; all_small = .true.; z = (1, 2)
  !$omp target teams distribute parallel do reduction(+: total, z) reduction(max: most) reduction(.and.: all_small)
  do i = 1, n
    total = total + x(i)
    z = z + cmplx(1, x(i))
    most = max(most, x(i))
    all_small = all_small .and. x(i) < 80
  end do
  if (total /= 1 + sum(x) .or. z /= cmplx(1 + n, 2 + sum(x)) .or. most /= maxval(x) .or. all_small) error stop 'scalars'

  ! The lanes' copy does not keep the loops from being fused.
  ! CHECK-DAG: reductions.f90:[[#@LINE+1]]:{{.*}}[OF110]
  !$omp target teams distribute parallel do simd reduction(+: total)
  do i = 1, n
    total = total - x(i)
  end do
  if (total /= 1) error stop 'simd'

  !$omp target teams distribute reduction(+: total)
  do j = 1, 7
    !$omp parallel do reduction(+: total)
    do i = 1, n
      total = total + x(i)
    end do
  end do
  if (total /= 1 + 7 * sum(x)) error stop 'nested'

  bins = 2; pairs = 0; weights = 0
  ! CHECK-DAG: reductions.f90:[[#@LINE+2]]:{{.*}}threads keep no copies{{.*}}[OF122]
  ! CHECK-DAG: reductions.f90:[[#@LINE+1]]:{{.*}}in shared memory [OF123]
  !$omp target teams distribute parallel do reduction(+: bins, weights) reduction(max: pairs) num_teams(3)
  do i = 1, n
    bins(x(i) - 3) = bins(x(i) - 3) + 1
    weights(1 + mod(x(i), 10), 1 + x(i) / 10) = weights(1 + mod(x(i), 10), 1 + x(i) / 10) + 1
    pairs(1 + mod(i, 2), 1 + mod(i, 3)) = max(pairs(1 + mod(i, 2), 1 + mod(i, 3)), i)
  end do
  if (any(bins /= [(2 + count(x == i), i = 0, 99)]) .or. any([weights] /= bins(-3:86) - 2)) error stop 'long arrays'
  if (any([pairs] /= [996, 999, 1000, 997, 998, 995])) error stop 'short array'

  waves = 0
  !$omp target teams distribute parallel do reduction(+: waves) num_teams(2)
  do i = 1, n
    waves(1 + mod(i, 2), 1 + mod(i, 40)) = waves(1 + mod(i, 2), 1 + mod(i, 40)) + (1, 2)
  end do
  if (sum(waves) /= cmplx(n, 2 * n) .or. waves(2, 40) /= (25, 50)) error stop 'complex array'

  ! A near miss: the body reads its copy, which must then be a real one.
  bins = 0
  ! CHECK-DAG: reductions.f90:[[#@LINE+1]]:{{.*}}every thread keeps a private copy{{.*}}[OF124]
  !$omp target teams distribute parallel do reduction(+: bins) num_teams(2)
  do i = 1, n
    bins(x(i)) = bins(x(i)) + 1
    rank(i) = bins(x(i))
  end do
  if (sum(bins) /= n .or. any(rank < 1) .or. any(rank > bins(x))) error stop 'copies that are read'

  ! A near miss of the lanes' copy: the program's own variable is not folded by the identity.
  most = 0
  !$omp target parallel reduction(+: most) num_threads(4)
  block
    integer :: mine
    mine = 0
    !$omp do
    do i = 1, n
      mine = mine + x(i)
    end do
    !$omp end do nowait
    most = most - mine
  end block
  !$omp end target parallel
  if (most /= -sum(x)) error stop 'a fold of its own'
end program
