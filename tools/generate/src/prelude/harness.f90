module generated
  implicit none
contains
  integer(8) function mix(old, new)
    integer(8), intent(in) :: old, new
    mix = modulo(old * 1000003 + modulo(new, 2147483647_8), 2147483647_8)
  end function

  function numbers(count, seed)
    integer, intent(in) :: count, seed
    integer :: numbers(count), i
    numbers = [(mod(i * i + 7 * i + seed, 11) - 5, i = 1, count)]
  end function

  integer(8) function digest(values)
    integer(8), intent(in) :: values(:)
    integer :: i
    digest = 1
    do i = 1, size(values)
      digest = mix(digest, values(i))
    end do
  end function
PROGRAMS
end module

program main
  use generated
  implicit none
  integer(8), allocatable :: got(:), want(:)
  integer, volatile :: zero = 0
  character(20) :: word
  integer :: seed, i, wrong
  do i = 1, max(1, command_argument_count())
    word = 'FIRST'
    if (command_argument_count() > 0) call get_command_argument(i, word)
    read (word, *) seed
    select case (seed)
CASES
    case default
      print '(a)', 'FAIL: no such seed'
      stop 2
    end select
    wrong = findloc(got == want, .false., 1)
    if (wrong > 0) then
      print '(3(a, i0))', 'FAIL: out(', wrong, ') is ', got(wrong), ', not ', want(wrong)
      stop 1
    end if
    print '(a)', 'PASS'
    deallocate (got, want)
  end do
end program
