//! Types spelled with a letter each: `v`oid, `p`ointer, `a`rray, and `t`, `b`, `h`, `i` and `l` for integers of
//! 1 to 64 bits.

use crate::{Module, Type, Value};

const INTEGERS: [(char, u32); 5] = [('t', 1), ('b', 8), ('h', 16), ('i', 32), ('l', 64)];

impl Type {
    fn letter(self) -> char {
        match INTEGERS.into_iter().find(|&(_, bits)| self.int_bits() == Some(bits)) {
            Some((letter, _)) => letter,
            None if self.is_pointer() => 'p',
            None if self.is_void() => 'v',
            None if self.element().is_some() => 'a',
            None => '?',
        }
    }

    pub fn has_fields(self, letters: &str) -> bool {
        self.fields().into_iter().map(Type::letter).eq(letters.chars())
    }
}

impl Value {
    /// A call's result and arguments.
    pub fn signature(self) -> impl Iterator<Item = char> {
        std::iter::once(self).chain(self.arguments()).map(|each| each.ty().letter())
    }
}

impl Module {
    /// From the result and the parameters.
    pub fn function_type(self, signature: &str) -> Type {
        let of_letter = |letter| match INTEGERS.into_iter().find(|&(each, _)| each == letter) {
            Some((_, bits)) => self.int(bits),
            None if letter == 'v' => self.void(),
            None => self.pointer(0),
        };
        let types: Vec<Type> = signature.chars().map(of_letter).collect();
        types[0].function(&types[1..])
    }
}
