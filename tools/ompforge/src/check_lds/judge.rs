//! The rules of a valid layout, applied to the lines that the plugin's `lds-facts` prints.

use std::collections::{HashMap, HashSet};

pub struct Kernel {
    name: String,
    /// Present if it indexes a table.
    id: Option<u64>,
    variables: Vec<Variable>,
    faults: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Variable {
    address: Option<u64>,
    /// Zero for dynamic LDS.
    bytes: u64,
    name: String,
    alignment: u64,
}

impl Kernel {
    /// Whether the back end still has addresses to assign.
    pub fn awaits_lowering(&self) -> bool {
        let is_unplaced = |variable: &Variable| variable.address.is_none();
        self.variables.iter().any(|each| is_unplaced(each) && (each.bytes > 0 || !self.faults.is_empty()))
    }
}

pub fn read_facts(text: &str) -> Option<Vec<Kernel>> {
    let mut kernels: Vec<Kernel> = Vec::new();
    for line in text.lines() {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["kernel", name, id] => kernels.push(Kernel {
                name: name.into(),
                id: id.parse().ok(),
                variables: vec![],
                faults: vec![],
            }),
            ["variable", name, address, bytes, alignment] => kernels.last_mut()?.variables.push(Variable {
                name: name.into(),
                address: address.parse().ok(),
                bytes: bytes.parse().ok()?,
                alignment: alignment.parse().ok()?,
            }),
            ["fault", text] => kernels.last_mut()?.faults.push(text.into()),
            _ => return None,
        }
    }
    kernels.iter_mut().for_each(|kernel| kernel.variables.sort());
    Some(kernels)
}

/// Each kernel's layout and faults, and the number of faults.
pub fn report(kernels: &[Kernel], frame_sizes: &HashMap<String, u64>) -> (String, usize) {
    let (mut lines, mut count, mut id_owners) = (Vec::new(), 0, HashMap::new());
    for kernel in kernels {
        let mut faults = kernel.faults.clone();
        match frame_sizes.get(&kernel.name) {
            Some(&frame) => {
                lines.push(format!("{}: {frame} bytes", kernel.name));
                faults.extend(kernel.variables.iter().filter_map(|variable| misplacement(variable, frame)));
            }
            None => {
                lines.push(format!("{}:", kernel.name));
                faults.push("the code object has no such kernel".into());
            }
        }
        faults.extend(clashes(&kernel.variables));
        let other = kernel.id.and_then(|id| id_owners.insert(id, &kernel.name));
        faults.extend(other.map(|other| format!("it has the same kernel id as '{other}'")));
        lines.extend(
            kernel.variables.iter().map(|variable| format!("  {} {}", span(variable), variable.name)),
        );
        lines.extend(faults.iter().map(|fault| format!("  fault: {fault}")));
        count += faults.len();
    }
    lines.push(format!("kernels: {}, faults: {count}\n", kernels.len()));
    (lines.join("\n"), count)
}

fn span(variable: &Variable) -> String {
    match (variable.address, variable.bytes) {
        (_, 0) => "dynamic".into(),
        (Some(address), bytes) => format!("{address}..{}", address + bytes),
        (None, _) => "unplaced".into(),
    }
}

fn misplacement(variable: &Variable, frame: u64) -> Option<String> {
    let Variable { name, bytes, alignment, .. } = variable;
    // The back end itself puts a dynamic variable without an address at the end of the frame.
    let Some(address) = variable.address.or((*bytes == 0).then_some(frame)) else {
        return Some(format!("'{name}' has no address"));
    };
    if address % alignment != 0 {
        Some(format!("'{name}' at {address} is not aligned to {alignment}"))
    } else if *bytes == 0 && address != frame {
        Some(format!("dynamic '{name}' starts at {address}, not at the end of the frame"))
    } else {
        (address + bytes > frame).then(|| format!("'{name}' ends at {}, outside the frame", address + bytes))
    }
}

/// `variables` has rising addresses.
fn clashes(variables: &[Variable]) -> Vec<String> {
    let (mut faults, mut names, mut highest) = (Vec::new(), HashSet::new(), (0, ""));
    for Variable { name, address, bytes, .. } in variables.iter().filter(|variable| variable.bytes > 0) {
        let Some(address) = address else { continue };
        if !names.insert(name) {
            faults.push(format!("'{name}' has two addresses"));
        } else if *address < highest.0 {
            faults.push(format!("'{}' and '{name}' overlap", highest.1));
        }
        highest = highest.max((address + bytes, name));
    }
    faults
}
