! RUN: %sim-run-rewritten 1 sm_90,gfx90a %s -fopenmp-version=60
program whole_arrays
  real :: a(1000), b(1000)
  a = 1; b = 2
  call update(a, b, size(a))
  if (any(a /= 7)) error stop 'wrong'
contains
  subroutine update(a, b, n)
    real :: a(n), b(n)
    !$omp target teams workdistribute
    a = a + 3 * b
    !$omp end target teams workdistribute
  end subroutine
end program
