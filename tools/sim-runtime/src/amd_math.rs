//! The instructions that ROCm's math library is built from. Approximations are exact, and denormals are never flushed.

use crate::exports::exports;

/// The bits of 2/π behind the binary point.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
];
const SEGMENT_BITS: u32 = 53;
const EXPONENT_BIAS: u32 = 1023;
/// Up to this biased exponent, a segment starts at the binary point.
const LARGEST_PLAIN_EXPONENT: u32 = 1077;
/// From this one on, a segment is scaled up so that it does not underflow.
const SCALED_EXPONENT: u32 = 1968;

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + EXPONENT_BIAS as i32).max(0) as u64) << 52)
}

exports! {
    fn amdgcn_rcp_f32(value: f32) -> f32 { value.recip() }
    fn amdgcn_rcp_f64(value: f64) -> f64 { value.recip() }
    fn amdgcn_rsq_f32(value: f32) -> f32 { f64::from(value).sqrt().recip() as f32 }
    fn amdgcn_rsq_f64(value: f64) -> f64 { value.sqrt().recip() }
    fn amdgcn_sqrt_f32(value: f32) -> f32 { value.sqrt() }
    fn amdgcn_sqrt_f64(value: f64) -> f64 { value.sqrt() }
    fn amdgcn_exp2_f32(value: f32) -> f32 { value.exp2() }
    fn amdgcn_log_f32(value: f32) -> f32 { value.log2() }
    fn amdgcn_fmed3_f32(a: f32, b: f32, c: f32) -> f32 {
        if a.is_nan() || b.is_nan() || c.is_nan() { a.min(b).min(c) } else { a.min(b).max(a.max(b).min(c)) }
    }

    /// One segment of those bits of 2/π that matter for the remainder of `angle`.
    fn amdgcn_trig_preop_f64(angle: f64, segment: u32) -> f64 {
        let exponent = (angle.to_bits() >> 52) as u32 & 0x7ff;
        let skipped = segment % 32 * SEGMENT_BITS + exponent.saturating_sub(LARGEST_PLAIN_EXPONENT);
        let word = |index: u32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
        let window = (word(skipped / 64) << 64 | word(skipped / 64 + 1)) << (skipped % 64);
        let scale = if exponent >= SCALED_EXPONENT { 128 } else { 0 } - (SEGMENT_BITS + skipped) as i32;
        (window >> (128 - SEGMENT_BITS)) as f64 * power_of_two(scale / 2) * power_of_two(scale - scale / 2)
    }
}
