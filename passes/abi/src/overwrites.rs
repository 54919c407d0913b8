//! Which bytes a kernel overwrites before it reads them, as formulas of its arguments that the host works out.
//!
//! Like other advice this holds for any correct code for the same source, and travels in a symbol's name. So a formula
//! is letters and digits, in postfix order. A [`Step`] takes the number in front of it, if it needs one.
//!
//! ```text
//! 0P 1a32lN 4cB 0i4ctS E      // parameter 0: as many times as argument 1 says, 4 bytes at 4 times the index
//! ```
//!
//! Arithmetic is on whole numbers. [`Step::Fits`] and [`Step::Natural`] give up where the machine's would differ.

const PREFIX: &str = "ompforge_overwrites_";
/// It starts each GPU's image in a host module's embedded object.
const IMAGE_MAGIC: &[u8] = b"\x10\xff\x10\xad";

pub const MOST_LOOPS: usize = 5;
pub const MOST_STORES: usize = 8;
/// For one parameter. It also bounds the host's stack of values.
pub const MOST_LETTERS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Step {
    Constant = b'c',
    /// The region's parameter of that number, which is passed by value.
    Argument = b'a',
    /// Of the loop of that number, from zero.
    Index = b'i',
    /// Takes so many of the low bits as a signed number.
    LowBits = b'l',
    /// Gives up unless a signed number of so many bits can hold the value.
    Fits = b'f',
    /// Gives up if the value is negative.
    Natural = b'u',
    Plus = b'p',
    Minus = b'm',
    Times = b't',
    Quotient = b'q',
    Below = b'b',
    Equal = b'e',

    /// Starts what holds for the region's parameter of that number.
    Parameter = b'P',
    /// The rest holds only if this value is not zero.
    Require = b'R',
    /// The length of the next loop, outermost first.
    Count = b'N',
    /// What one store of an iteration writes. There may be several, each with its offset.
    Bytes = b'B',
    /// Where it stores, from the parameter. This is linear in the indices.
    Offset = b'S',
    End = b'E',
}

impl Step {
    pub const ALL: [Step; 18] = {
        use Step::*;
        [
            Constant, Argument, Index, LowBits, Fits, Natural, Plus, Minus, Times, Quotient, Below, Equal,
            Parameter, Require, Count, Bytes, Offset, End,
        ]
    };

    pub fn with(self, number: u64) -> String {
        format!("{number}{self}")
    }
}

impl std::fmt::Display for Step {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}", *self as u8 as char)
    }
}

/// The parameters that formulas are about.
pub fn parameters(formulas: &str) -> impl Iterator<Item = usize> {
    let heads = formulas.split(Step::End as u8 as char);
    heads.filter_map(|each| each.split_once(Step::Parameter as u8 as char)?.0.parse().ok())
}

pub fn symbol(kernel: &str, formulas: &str) -> String {
    format!("{}{formulas}_", head(kernel))
}

fn head(kernel: &str) -> String {
    format!("{PREFIX}{}_{kernel}_", kernel.len())
}

/// `None` unless all of the embedded objects' images agree, since each GPU may have a source of its own.
pub fn in_images<'a>(kernel: &str, objects: impl Iterator<Item = &'a [u8]>) -> Option<&'a str> {
    let head = head(kernel);
    let read = |image: &'a [u8]| {
        let rest = &image[memchr::memmem::find(image, head.as_bytes())? + head.len()..];
        std::str::from_utf8(&rest[..memchr::memchr(b'_', rest)?]).ok()
    };
    let mut all = objects.flat_map(images).map(|image| image.and_then(read));
    let first = all.next()??;
    all.all(|each| each == Some(first)).then_some(first)
}

/// `None` stands for several images under one header, which cannot be told apart.
fn images(object: &[u8]) -> Vec<Option<&[u8]>> {
    let starts: Vec<usize> = memchr::memmem::find_iter(object, IMAGE_MAGIC).chain([object.len()]).collect();
    let is_single = |image: &&[u8]| image.get(4) == Some(&1) || image.get(24) == Some(&1);
    starts.windows(2).map(|pair| Some(&object[pair[0]..pair[1]]).filter(is_single)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMULAS: &str = "2P8cN4cB0i4ctSE10P8cB0cSE";

    fn image(formulas: &str) -> Vec<u8> {
        [IMAGE_MAGIC, b"\x01", symbol("k_l1", formulas).as_bytes(), b"next"].concat()
    }

    #[test]
    fn all_images_must_agree() {
        let read = |object: &[u8]| in_images("k_l1", [object].into_iter()).map(String::from);
        assert_eq!(read(&[image(FORMULAS), image(FORMULAS)].concat()).as_deref(), Some(FORMULAS));
        assert_eq!(read(&[image(FORMULAS), image("2P8cB0cS")].concat()), None);
        assert_eq!(read(&[&image(FORMULAS), IMAGE_MAGIC, b"\x01"].concat()), None);
    }

    #[test]
    fn parameters_are_listed() {
        assert_eq!(parameters(FORMULAS).collect::<Vec<_>>(), [2, 10]);
    }
}
