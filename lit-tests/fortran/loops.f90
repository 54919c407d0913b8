! Every form of loop runs each iteration once.
! RUN: %sim-run-rewritten 10 sm_90,gfx90a %s -fdo-concurrent-to-openmp=device
! RUN: %sim-run-rewritten 10 sm_90 %s -fdo-concurrent-to-openmp=device -O0
! flang then promises a thread for each iteration, in a mode of its own.
! RUN: %sim-run-rewritten 10 sm_90 %s -fdo-concurrent-to-openmp=device \
! RUN:   -fopenmp-assume-teams-oversubscription -fopenmp-assume-threads-oversubscription
program loops
  implicit none
  integer, volatile :: sizes(3) = [0, 1, 77]
  integer :: each
  do each = 1, size(sizes)
    call check(sizes(each), 9)
  end do
contains
  subroutine check(m, n)
    integer, value :: m, n
    integer :: a(m, n), want(m, n), i, j, last
    integer(8) :: wide
    a = 0
    !$omp target teams distribute parallel do collapse(2)
    do j = 1, n
      do i = 1, m
        a(i, j) = a(i, j) + i * j
      end do
    end do
    !$omp target teams distribute parallel do simd collapse(2) num_teams(3) thread_limit(20)
    do i = m, 1, -1
      do j = 1, n
        a(i, j) = a(i, j) + i * j
      end do
    end do
    !$omp target teams loop
    do wide = 1, m
      do j = 1, n
        a(wide, j) = a(wide, j) + int(wide) * j
      end do
    end do
    !$omp target teams distribute collapse(2)
    do j = 1, n
      do i = 1, m
        a(i, j) = a(i, j) + i * j
      end do
    end do
    !$omp target teams distribute
    do j = 1, n
      !$omp parallel do
      do i = 1, m
        a(i, j) = a(i, j) + i * j
      end do
    end do
    !$omp target teams
    !$omp distribute parallel do
    do j = 1, n, 2
      do i = 1, m
        a(i, j) = a(i, j) + i * j
      end do
    end do
    !$omp distribute parallel do
    do j = 2, n, 2
      do i = 1, m
        a(i, j) = a(i, j) + i * j
      end do
    end do
    !$omp end target teams
    !$omp target parallel do lastprivate(last) map(tofrom: last)
    do j = 1, n
      last = 3 * j
      do i = 1, m
        a(i, j) = a(i, j) + i * j
      end do
    end do
    ! Outside any region, one thread runs it all.
    !$omp target
    !$omp do
    do j = 1, n
      do i = 1, m
        a(i, j) = a(i, j) + i * j
      end do
    end do
    !$omp end target
    !$omp target parallel num_threads(5)
    do j = 1, n
      !$omp do
      do i = 1, m
        a(i, j) = a(i, j) + i * j
      end do
    end do
    !$omp end target parallel
    do concurrent(j=1:n, i=1:m)
      a(i, j) = a(i, j) + i * j
    end do
    want = reshape([((10 * i * j, i = 1, m), j = 1, n)], [m, n])
    if (any(a /= want) .or. last /= 3 * n) error stop 'wrong'
  end subroutine
end program
