! A callback loop becomes one loop of our own, with no runtime call and no division in it.
! RUN: %device-ir sm_90,gfx90a %s | FileCheck %s --implicit-check-not='call{{.*}}@__kmpc' --implicit-check-not='call{{.*}}@omp_get'
! RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK

! The loop carries its counter, a quotient and a remainder.
! CHECK-LABEL: define {{.*}}_fill__l
! CHECK:       phi i32 {{.*[[:space:]].*}} phi i32 {{.*[[:space:]].*}} phi i32
! CHECK-NOT:   {{udiv|urem}}
! CHECK:       store float
! CHECK-NOT:   {{udiv|urem}}
! CHECK:       {{^}}}
subroutine fill(a, l, m, n)
  integer, value :: l, m, n
  real :: a(l, m, n)
  integer :: i, j, k
  ! REMARK-DAG: loop-shape.f90:[[#@LINE+3]]:{{.*}}[OF110]
  ! REMARK-DAG: loop-shape.f90:[[#@LINE+2]]:{{.*}}[OF111]
  ! REMARK-DAG: loop-shape.f90:[[#@LINE+1]]:{{.*}}needs no OpenMP runtime [OF100]
  !$omp target teams distribute parallel do collapse(3)
  do k = 1, n
    do j = 1, m
      do i = 1, l
        a(i, j, k) = i + j + k
      end do
    end do
  end do
end subroutine
