! flang lets all lanes of a warp ask for the lock at once, which only independent lanes survive.
! Only the simulator shows that: ptxas rejects the name that flang gives the lock.
! RUN: %sim-run-rewritten 1 sm_90 %s
! RUN: %remarks gfx90a %s | FileCheck %s
! CHECK: kernel left as it was: '__kmpc_critical'{{.*}}[OF202]
program critical
  integer :: i, next, order(200)
  next = 0; order = 0
  !$omp target parallel do
  do i = 1, 200
    !$omp critical
    next = next + 1
    order(next) = i
    !$omp end critical
  end do
  if (sum(order) /= 200 * 201 / 2) error stop 'wrong'
end program
