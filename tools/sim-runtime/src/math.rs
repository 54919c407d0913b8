//! The arithmetic that NVIDIA's libdevice is built from, and what AMD's math library adds to C's.
//!
//! Names have lost their modifiers: the caller sets the rounding mode, approximations are exact, and
//! denormals are never flushed.

use crate::exports::exports;

unsafe extern "C" {
    /// Rounds in the current mode.
    safe fn rint(value: f64) -> f64;
}

macro_rules! for_both_widths {
    ($($single:ident, $double:ident: |$($argument:ident),*| $body:expr;)*) => {exports! {$(
        fn $single($($argument: f32),*) -> f32 { $body }
        fn $double($($argument: f64),*) -> f64 { $body }
    )*}};
}

for_both_widths! {
    nvvm_add_f, nvvm_add_d: |a, b| a + b;
    nvvm_sub_f, nvvm_sub_d: |a, b| a - b;
    nvvm_mul_f, nvvm_mul_d: |a, b| a * b;
    nvvm_div_f, nvvm_div_d: |a, b| a / b;
    nvvm_fma_f, nvvm_fma_d: |a, b, c| a.mul_add(b, c);
    nvvm_fmin_f, nvvm_fmin_d: |a, b| a.min(b);
    nvvm_fmax_f, nvvm_fmax_d: |a, b| a.max(b);
    nvvm_fabs_f, nvvm_fabs_d: |a| a.abs();
    nvvm_floor_f, nvvm_floor_d: |a| a.floor();
    nvvm_ceil_f, nvvm_ceil_d: |a| a.ceil();
    nvvm_trunc_f, nvvm_trunc_d: |a| a.trunc();
    nvvm_round_f, nvvm_round_d: |a| a.round_ties_even();
    nvvm_saturate_f, nvvm_saturate_d: |a| if a.is_nan() { 0.0 } else { a.clamp(0.0, 1.0) };
    nvvm_rcp_f, nvvm_rcp_d: |a| a.recip();
    nvvm_sqrt_f, nvvm_sqrt_d: |a| a.sqrt();
    nvvm_rsqrt_f, nvvm_rsqrt_d: |a| a.sqrt().recip();
    nvvm_ex2_f, nvvm_ex2_d: |a| a.exp2();
    nvvm_lg2_f, nvvm_lg2_d: |a| a.log2();
    nvvm_sin_f, nvvm_sin_d: |a| a.sin();
    nvvm_cos_f, nvvm_cos_d: |a| a.cos();
    __ocml_rsqrt_f32, __ocml_rsqrt_f64: |a| a.sqrt().recip();
}

macro_rules! conversions {
    ($($integer:ty: $from_single:ident, $from_double:ident, $to_single:ident, $to_double:ident;)*) => {exports! {$(
        fn $from_single(value: f32) -> $integer { rint(value.into()) as $integer }
        fn $from_double(value: f64) -> $integer { rint(value) as $integer }
        fn $to_single(value: $integer) -> f32 { value as f32 }
        fn $to_double(value: $integer) -> f64 { value as f64 }
    )*}};
}

conversions! {
    i32: nvvm_f2i, nvvm_d2i, nvvm_i2f, nvvm_i2d;
    u32: nvvm_f2ui, nvvm_d2ui, nvvm_ui2f, nvvm_ui2d;
    i64: nvvm_f2ll, nvvm_d2ll, nvvm_ll2f, nvvm_ll2d;
    u64: nvvm_f2ull, nvvm_d2ull, nvvm_ull2f, nvvm_ull2d;
}

exports! {
    fn nvvm_d2f(value: f64) -> f32 { value as f32 }
    fn nvvm_d2i_lo(value: f64) -> u32 { value.to_bits() as u32 }
    fn nvvm_d2i_hi(value: f64) -> u32 { (value.to_bits() >> 32) as u32 }
    fn nvvm_lohi_i2d(low: u32, high: u32) -> f64 { f64::from_bits(u64::from(high) << 32 | u64::from(low)) }
    fn nvvm_mulhi_i(a: i32, b: i32) -> i32 { ((i64::from(a) * i64::from(b)) >> 32) as i32 }
    fn nvvm_mulhi_ui(a: u32, b: u32) -> u32 { ((u64::from(a) * u64::from(b)) >> 32) as u32 }
    fn nvvm_mulhi_ll(a: i64, b: i64) -> i64 { ((i128::from(a) * i128::from(b)) >> 64) as i64 }
    fn nvvm_mulhi_ull(a: u64, b: u64) -> u64 { ((u128::from(a) * u128::from(b)) >> 64) as u64 }

    fn __ocml_isfinite_f32(value: f32) -> i32 { value.is_finite().into() }
    fn __ocml_isfinite_f64(value: f64) -> i32 { value.is_finite().into() }
    fn __ocml_isinf_f32(value: f32) -> i32 { value.is_infinite().into() }
    fn __ocml_isinf_f64(value: f64) -> i32 { value.is_infinite().into() }
    fn __ocml_isnan_f32(value: f32) -> i32 { value.is_nan().into() }
    fn __ocml_isnan_f64(value: f64) -> i32 { value.is_nan().into() }
    fn __ocml_signbit_f32(value: f32) -> i32 { value.is_sign_negative().into() }
    fn __ocml_signbit_f64(value: f64) -> i32 { value.is_sign_negative().into() }
    fn __ocml_pown_f32(base: f32, exponent: i32) -> f32 { base.powf(exponent as f32) }
    fn __ocml_pown_f64(base: f64, exponent: i32) -> f64 { base.powf(exponent.into()) }
    fn __ocml_sincos_f32(angle: f32, cosine: &mut f32) -> f32 {
        *cosine = angle.cos();
        angle.sin()
    }
    fn __ocml_sincos_f64(angle: f64, cosine: &mut f64) -> f64 {
        *cosine = angle.cos();
        angle.sin()
    }
}
