! Shared by every Fortran workload, as ../workloads/harness.h is in C++: seeded data, a median timer and a result check.
module harness
  use iso_fortran_env, only: int8, int64, sp => real32, dp => real64
  implicit none
  private
  public :: int8, int64, sp, dp, scaled, random_array, timing, near, report

  integer :: calls = 0, samples = 0
  integer(int64) :: started
  real(dp) :: ms(101)

contains

  ! WORKLOAD_SHRINK=k divides the problem size by 2^k, for runs without a GPU.
  integer function scaled(n, dims)
    integer, intent(in) :: n, dims
    character(8) :: text
    integer :: shrink, status
    shrink = 0
    call get_environment_variable('WORKLOAD_SHRINK', text, status=status)
    if (status == 0) read (text, *) shrink
    scaled = max(8, shiftr(n, shrink / dims))
  end function

  ! The numbers of harness.h, in [0, 1).
  function random_array(n, seed) result(x)
    integer, intent(in) :: n, seed
    real(dp), allocatable :: x(:)
    integer, parameter :: wide = selected_int_kind(38)
    integer(wide) :: state
    integer :: i
    allocate (x(n))
    state = seed
    do i = 1, n
      state = iand(state * 6364136223846793005_wide + 1442695040888963407_wide, maskr(64, wide))
      x(i) = real(int(shiftr(state, 11), int64), dp) / 2.0_dp**53
    end do
  end function

  ! `do while (timing())` runs its body once to warm up, then 3 to 101 times against the clock.
  logical function timing()
    integer(int64) :: now, rate
    call system_clock(now, rate)
    if (calls > 1) then
      samples = samples + 1
      ms(samples) = 1000 * real(now - started, dp) / rate
    end if
    calls = calls + 1
    timing = samples < 3 .or. (samples < size(ms) .and. sum(ms(:samples)) < 300)
    call system_clock(started)
  end function

  real(dp) function median_ms()
    integer :: i
    median_ms = minval(ms(:samples), mask=[(count(ms(:samples) <= ms(i)) > samples / 2, i = 1, samples)])
  end function

  elemental logical function near(got, want, tolerance)
    real(dp), intent(in) :: got, want, tolerance
    near = abs(got - want) <= tolerance * max(1.0_dp, abs(want))
  end function

  subroutine report(name, right)
    character(*), intent(in) :: name
    logical, intent(in) :: right
    character(16) :: time
    write (time, '(f16.4)') median_ms()
    print '(5a)', name, ' ', trim(adjustl(time)), ' ms ', merge('PASS', 'FAIL', right)
    if (.not. right) stop 1, quiet=.true.
  end subroutine
end module
