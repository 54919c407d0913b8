! Who shares the locals of a target region.
! RUN: %sim-run-rewritten 6 sm_90,gfx90a %s
! RUN: %sim-run-rewritten 6 sm_90 %s -O0
program locals
  implicit none
  integer, parameter :: n = 500
  real(8) :: a(n), scale, forgotten
  integer :: tickets(n), next, mine, kept, i, j, row(8)
  a = 1; scale = 3; forgotten = 0

  ! `forgotten` should be private. Each thread has its own, as with stock flang.
  !$omp target teams distribute parallel do
  do i = 1, n
    forgotten = scale * i
    a(i) = a(i) + forgotten
  end do
  if (any(a /= [(1 + 3 * i, i = 1, n)])) error stop 'one loop'

  ! flang does not make `j` private.
  next = 0; tickets = 0
  !$omp target teams loop private(mine) map(tofrom: next)
  do i = 1, 100
    do j = 1, 5
      !$omp atomic capture
      next = next + 1
      mine = next
      !$omp end atomic
      tickets(mine) = j
    end do
  end do
  if (sum(tickets) /= 100 * 15) error stop 'inner counter'

  ! The same beside another loop. `kept` is a near miss: one thread writes it and others read it.
  tickets = 0; kept = 0
  !$omp target teams num_teams(1)
  !$omp loop
  do i = 1, 100
    do j = 1, 5
      tickets(5 * i - 5 + j) = j
    end do
    if (i == 77) kept = 9
  end do
  !$omp loop
  do i = 1, n
    tickets(i) = tickets(i) + kept
  end do
  !$omp end target teams
  if (sum(tickets) /= 100 * 15 + 9 * n) error stop 'two loops'

  tickets = 0; kept = 0
  !$omp target teams num_teams(1)
  !$omp distribute parallel do
  do i = 1, 100
    if (i == 77) kept = 9
  end do
  !$omp distribute parallel do
  do i = 1, n
    tickets(i) = kept
  end do
  !$omp end target teams
  if (any(tickets /= 9)) error stop 'two combined loops'

  ! A near miss: these iterations hand each other a value.
  next = 0; tickets = 0
  !$omp target parallel do private(mine)
  do i = 1, n
    !$omp atomic capture
    next = next + 1
    mine = next
    !$omp end atomic
    tickets(mine) = 1
  end do
  if (any(tickets /= 1)) error stop 'tickets'

  ! A team's variables are written by one thread and read by all, and the other way round.
  !$omp target teams distribute private(row, mine)
  do j = 1, n
    mine = 2 * j
    !$omp parallel do
    do i = 1, 8
      row(i) = mine + i
    end do
    tickets(j) = row(1) + row(8)
  end do
  if (any(tickets /= [(4 * j + 9, j = 1, n)])) error stop 'teams'
end program
