//! What the guilty pass did: the IR or machine code on both sides of it.

use std::collections::BTreeMap;

use ompforge_options::probe;

const DUMP_HEADING: &str = "*** IR Dump After ";
const END_OF_MACHINE_CODE: &str = "# End machine code for function";

/// The functions whose text differs between two printed modules.
pub fn changed_functions<'a>(before: &'a str, after: &'a str) -> Vec<&'a str> {
    let (before, after) = (bodies(before), bodies(after));
    let changed = after.iter().filter(|&(name, body)| before.get(name) != Some(body));
    changed.map(|(&name, _)| name).collect()
}

fn bodies(module: &str) -> BTreeMap<&str, String> {
    let definitions = module.split("\ndefine ").skip(1).filter_map(|text| {
        let (name, body) = text.split("\n}").next()?.split_once('@')?.1.split_once('(')?;
        Some((name.trim_matches('"'), without_numbering(body)))
    });
    definitions.collect()
}

/// Metadata and attribute groups are numbered through the module, so a change elsewhere shifts them.
fn without_numbering(body: &str) -> String {
    body.split(['!', '#']).map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
}

/// The back end's dumps on each side of the mark in a build's output.
pub fn machine_code(log: &str) -> Option<[String; 2]> {
    let (earlier, later) = log.split_once(probe::LAST_PASS_MARK)?;
    let dumps = [earlier.rsplit_once(DUMP_HEADING)?.1, later.split(DUMP_HEADING).nth(1)?];
    let [before, after] = dumps.map(|dump| Some(dump.split_once('\n')?.1.split_once(END_OF_MACHINE_CODE)?.0));
    Some([before?.into(), after?.into()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renumbered_metadata_is_no_change() {
        let module = |value, tag| {
            format!(
                "\ndefine i32 @f() #{tag} {{\n ret i32 {value}\n}}\ndefine void @g() {{\n ret, !dbg !{tag}\n}}"
            )
        };
        assert_eq!(changed_functions(&module(1, 7), &module(2, 18)), ["f"]);
    }
}
