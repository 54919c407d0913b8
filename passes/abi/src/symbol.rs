//! Device symbols: how clang names kernels, and the names that users know from their source.

use cpp_demangle::DemangleOptions;

/// Starts the name of a kernel, and of each function that is outlined from it.
pub const REGION_PREFIX: &str = "__omp_offloading_";
/// Follows a kernel's name in that of the variable that holds its configuration.
pub const ENVIRONMENT_SUFFIX: &str = "_kernel_environment";

/// The host's variable that stands for a kernel in a launch.
pub fn region_id(kernel: &str) -> String {
    format!(".{kernel}.region_id")
}

pub fn kernel_of_region_id(name: &str) -> Option<&str> {
    name.strip_prefix('.')?.strip_suffix(".region_id")
}

/// A function's whole name, as the source spells it.
pub fn demangle(name: &str) -> String {
    Origin { mangled: name, line: None }.demangled(DemangleOptions::new())
}

/// A symbol's place in the source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Origin<'a> {
    /// The function itself, or the one around a target region. It may be mangled.
    mangled: &'a str,
    /// The line of the `target` directive, for a kernel and the functions outlined from it.
    pub line: Option<u32>,
}

impl<'a> Origin<'a> {
    pub fn of(symbol: &'a str) -> Self {
        // LLVM marks its copies with `.suffix`, which PTX spells `_$_suffix`.
        let plain = symbol.split('.').next().and_then(|name| name.split("_$_").next()).unwrap_or(symbol);
        Self::of_region(plain).unwrap_or(Origin { mangled: plain, line: None })
    }

    /// Reads `__omp_offloading_DEVICE_FILE_FUNCTION_lLINE[_SUFFIX]`.
    fn of_region(symbol: &'a str) -> Option<Self> {
        let rest = symbol.strip_prefix(REGION_PREFIX)?.splitn(3, '_').nth(2)?;
        rest.rmatch_indices("_l").find_map(|(at, marker)| {
            let line = rest[at + marker.len()..].split('_').next()?.parse().ok()?;
            Some(Origin { mangled: &rest[..at], line: Some(line) })
        })
    }

    fn demangled(self, options: DemangleOptions) -> String {
        if let Some(name) = fortran_name(self.mangled) {
            return name;
        }
        // A short C name such as `f` is also a mangled type.
        let symbol = Some(self.mangled).filter(|name| name.starts_with("_Z"));
        let text = symbol
            .and_then(|name| cpp_demangle::Symbol::new(name).ok()?.demangle_with_options(&options).ok());
        text.unwrap_or_else(|| self.mangled.into())
    }

    /// The function with its parameter types, such as `grid::relax<float>(float*, int)`.
    pub fn signature(self) -> String {
        self.demangled(DemangleOptions::new().no_return_type())
    }

    pub fn without_line(self) -> Self {
        Origin { line: None, ..self }
    }

    /// Such as `relax`.
    fn plain_name(self) -> String {
        without_template_arguments(&self.without_line().label())
            .rsplit("::")
            .next()
            .unwrap_or_default()
            .into()
    }

    /// What of the plain name its source file is sure to hold. flang adds to some names, and makes up `main`.
    pub fn spelled_name(self) -> String {
        if self.mangled == "_QQmain" { String::new() } else { self.plain_name().trim_end_matches('_').into() }
    }

    /// Such as `grid::relax<float>:12`.
    pub fn label(self) -> String {
        let name = self.demangled(DemangleOptions::new().no_return_type().no_params());
        self.line.map_or_else(|| name.clone(), |line| format!("{name}:{line}"))
    }
}

/// flang writes `_Q`, then a capital and a name for each scope: `_QMgridFstepPrelax` is `grid::step::relax`.
fn fortran_name(symbol: &str) -> Option<String> {
    let scopes = symbol.strip_prefix("_Q")?;
    if scopes == "Qmain" {
        return Some("main".into());
    }
    let is_procedure =
        scopes.matches(char::is_uppercase).all(|kind| "MSFP".contains(kind)) && scopes.contains('P');
    let names: Vec<&str> = scopes.split(char::is_uppercase).filter(|name| !name.is_empty()).collect();
    is_procedure.then(|| names.join("::"))
}

/// Whether the user means `symbol` by `pattern`: the symbol itself, or `FUNCTION[:LINE]`, where the
/// function may lack its leading scopes and its template arguments.
pub fn matches(pattern: &str, symbol: &str) -> bool {
    let origin = Origin::of(symbol);
    let with_line = pattern.rsplit_once(':').and_then(|(name, line)| Some((name, line.parse().ok()?)));
    let (wanted, line) = with_line.map_or((pattern, None), |(name, line)| (name, Some(line)));
    let name = origin.without_line().label();
    let is_wanted = |name: &str| name.strip_suffix(wanted).is_some_and(|s| s.is_empty() || s.ends_with("::"));
    let same_function = wanted == origin.mangled
        || wanted == origin.signature()
        // flang's external procedures.
        || origin.mangled.strip_suffix('_') == Some(wanted)
        || is_wanted(&name)
        || is_wanted(&without_template_arguments(&name));
    let same_symbol = pattern == symbol
        || after_first_number(pattern).is_some_and(|rest| after_first_number(symbol) == Some(rest));
    same_symbol || same_function && (line.is_none() || line == origin.line)
}

/// The host compile may respell the first number in a kernel's symbol, with as many letters.
pub(crate) fn after_first_number(symbol: &str) -> Option<&str> {
    let rest = symbol.strip_prefix(REGION_PREFIX)?;
    Some(&rest[rest.find('_')?..])
}

/// The low bits of the number that the disk had for a kernel's source file.
pub fn file_number(kernel: &str) -> Option<u32> {
    u32::from_str_radix(after_first_number(kernel)?.split('_').nth(1)?, 16).ok()
}

/// How `code`, which may come from before or after the host compile, spells a kernel's symbol.
pub fn spelling_in<'a>(code: &'a [u8], symbol: &'a str) -> &'a str {
    let names =
        || code.windows(symbol.len().max(1)).filter(|name| name.starts_with(REGION_PREFIX.as_bytes()));
    let mut same = names().filter_map(|name| str::from_utf8(name).ok()).filter(|name| matches(symbol, name));
    if names().any(|name| name == symbol.as_bytes()) { symbol } else { same.next().unwrap_or(symbol) }
}

fn without_template_arguments(name: &str) -> String {
    let mut depth = 0;
    let outside = name.chars().filter(|&character| {
        depth += i32::from(character == '<');
        let is_outside = depth == 0;
        depth -= i32::from(character == '>');
        is_outside
    });
    outside.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNEL: &str = "__omp_offloading_fe00_9a__ZN4grid5relaxIfEEvPT_i_l12";

    #[test]
    fn regions_know_their_function_and_line() {
        assert_eq!(Origin::of(KERNEL).signature(), "grid::relax<float>(float*, int)");
        assert_eq!(Origin::of("__omp_offloading_1_2_do_l2_norm_l7_1_omp_outlined.3").label(), "do_l2_norm:7");
        assert_eq!(Origin::of("f_$_internalized").label(), "f");
    }

    #[test]
    fn fortran_procedures_have_their_scopes() {
        let kernel = "__omp_offloading_fe00_9a__QMgridFstepPrelax_l12";
        assert_eq!(Origin::of(&format!("{kernel}..omp_par3")).label(), "grid::step::relax:12");
        assert_eq!(Origin::of("__omp_offloading_fe00_9a__QQmain_l3").label(), "main:3");
        assert_eq!(demangle("_QFPinner"), "inner");
        assert_eq!(demangle("_QMgridEcells"), "_QMgridEcells");
        assert!(matches("relax:12", kernel) && matches("saxpy", "__omp_offloading_fe00_9a_saxpy__l3"));
    }

    #[test]
    fn a_respelled_kernel_is_the_same_kernel() {
        let respelled = KERNEL.replace("fe00", "gHiJ");
        assert!(matches(KERNEL, &respelled) && !matches(&KERNEL.replace("9a", "9b"), &respelled));
        assert_eq!(spelling_in(format!(".entry {KERNEL}(").as_bytes(), &respelled), KERNEL);
        assert_eq!(spelling_in(format!("{KERNEL} {respelled}").as_bytes(), &respelled), respelled);
        assert_eq!(spelling_in(b"other code", &respelled), respelled);
    }

    #[test]
    fn patterns_may_leave_out_scopes_template_arguments_and_the_line() {
        for pattern in [KERNEL, "relax", "relax:12", "grid::relax", "relax<float>"] {
            assert!(matches(pattern, KERNEL), "{pattern}");
        }
        for pattern in ["lax", "relax:1", "grid", "relax<double>", ""] {
            assert!(!matches(pattern, KERNEL), "{pattern}");
        }
    }
}
