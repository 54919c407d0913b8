//! ISO C's mathematical functions, whose names no program may define.

/// Each has a form with `f` at its end, too.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 \
    fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb \
    lrint lround modf nan nearbyint nextafter pow remainder remquo rint round scalbln scalbn sin sinh sqrt tan \
    tanh tgamma trunc cabs";
const INTEGER_MATH: [&str; 3] = ["abs", "labs", "llabs"];

pub fn is_math(name: &str) -> bool {
    INTEGER_MATH.contains(&name)
        || MATH.split(' ').any(|each| each == name || name.strip_suffix('f') == Some(each))
}
