//! A kernel's missed remarks stay in its image as the names of symbols, so that a profile can point to them.

use crate::fingerprint;
use std::collections::HashSet;

const PREFIX: &str = "ompforge_missed_";
const ID_BYTES: usize = "OF200".len();

pub fn symbol(id: &str, kernel: &str) -> String {
    format!("{PREFIX}{id}_{kernel}")
}

/// Each remark's id, with its kernel. One that the device link has rewritten no longer waits for a callee.
pub fn in_image(image: &[u8]) -> impl Iterator<Item = (&str, &str)> {
    let rewritten: HashSet<&str> = fingerprint::kernels_in(image).collect();
    let all = memchr::memmem::find_iter(image, PREFIX).filter_map(|start| {
        let name = image[start + PREFIX.len()..].split(|&byte| byte == 0).next()?;
        let (id, rest) = str::from_utf8(name).ok()?.split_at_checked(ID_BYTES)?;
        Some((id, rest.strip_prefix('_')?))
    });
    all.filter(move |(id, kernel)| !(["OF200", "OF201"].contains(id) && rewritten.contains(kernel)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remarks_are_found_in_a_table_of_strings() {
        let image = format!("x\0{}\0{PREFIX}OF\0{}", symbol("OF200", "k_l1"), symbol("OF701", "k_l2"));
        assert_eq!(in_image(image.as_bytes()).collect::<Vec<_>>(), [("OF200", "k_l1"), ("OF701", "k_l2")]);
    }

    #[test]
    fn a_refusal_is_dropped_once_the_link_has_rewritten_its_kernel() {
        let rewritten = "ompforge_configuration_0123456789abcdefk_l1".into();
        let image = [symbol("OF200", "k_l1"), symbol("OF701", "k_l1"), rewritten].join("\0");
        assert_eq!(in_image(image.as_bytes()).collect::<Vec<_>>(), [("OF701", "k_l1")]);
    }
}
