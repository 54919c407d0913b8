//! One item of a reduction clause, and how C spells it.

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
    /// Multiples of 2^-140, which `float` holds only as subnormal numbers.
    Subnormal,
    Boolean,
    Complex,
}

/// What keeps concurrent updates of a variable apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Guard {
    PrivateCopy,
    Atomic,
    Critical,
    Lock,
}

#[derive(Clone)]
pub struct Section {
    pub lower: u64,
    pub length: u64,
    /// Such as `[2:7]`, or nothing for a whole array.
    pub text: String,
    pub is_runtime: bool,
}

#[derive(Clone)]
pub struct Reduction {
    pub name: String,
    pub c_type: &'static str,
    pub kind: Kind,
    pub operator: &'static str,
    pub section: Option<Section>,
    /// Updates call this in place of the operator.
    pub own_function: Option<String>,
    pub guard: Guard,
}

impl Section {
    pub fn fixed(lower: u64, length: u64) -> Section {
        Section { lower, length, text: format!("[{lower}:{length}]"), is_runtime: false }
    }
}

impl Reduction {
    pub fn scalar(name: String, (c_type, kind): (&'static str, Kind), operator: &'static str) -> Reduction {
        Reduction {
            name,
            c_type,
            kind,
            operator,
            section: None,
            own_function: None,
            guard: Guard::PrivateCopy,
        }
    }

    pub fn item(&self) -> String {
        format!("{}{}", self.name, self.section.as_ref().map_or("", |section| &section.text))
    }

    pub fn clause(&self) -> String {
        format!("reduction({} : {})", self.operator, self.item())
    }

    /// Whether an inner construct may make copies of it again.
    pub fn is_small(&self) -> bool {
        self.section.as_ref().is_none_or(|section| !section.is_runtime && section.length < 20)
    }

    pub fn bits(&self, element: &str) -> String {
        match (self.c_type, self.kind) {
            ("Best", _) => format!("mix((long){element}.value, {element}.at)"),
            ("Colour", _) => format!("({element}.r << 16 | {element}.g << 8 | {element}.b)"),
            ("__int128", _) => format!("mix({element}, {element} >> 64)"),
            (_, Kind::Subnormal) => format!("(long)({element} * 0x1p140)"),
            (_, Kind::Complex) => format!("mix((long)__real__ {element}, (long)__imag__ {element})"),
            _ => format!("(long){element}"),
        }
    }
}
