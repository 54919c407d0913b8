//! `lds-facts`: prints the LDS addresses that each kernel can use, for `ompforge check-lds` to judge.
//!
//! It shares no code with `omp-lds`, since a wrong call graph is one of the faults that it must find.
//! Each line has fields separated by tabs:
//!
//! ```text
//! kernel    NAME  ID                                      ID is - if it has or needs none
//! variable  NAME  ADDRESS  BYTES  ALIGNMENT               ADDRESS is - if it has none
//! fault     TEXT
//! ```

use ompforge_llvm::{Function, Global, Module, Op, Value, reachable};
use std::collections::{BTreeSet, HashMap, HashSet};

const KERNEL_ID: &str = "llvm.amdgcn.lds.kernel.id";
const NO_KERNEL_ID: &str = "amdgpu-no-lds-kernel-id";
const KERNEL_CONVENTIONS: [u32; 2] = [76, 91];

/// What one function does itself.
#[derive(Default)]
struct Body {
    /// Each call and the function that it names, if any.
    calls: Vec<(Value, Option<Function>)>,
    variables: Vec<Global>,
    /// Those in the initializers of the globals that it names.
    stored_variables: Vec<Global>,
    /// Whether it loads an LDS pointer or makes one from a number.
    finds_pointers: bool,
    /// Each load indexed by the kernel id: its table, and its byte within a row if that is known.
    lookups: Vec<(Global, Option<u64>)>,
    reads_id: bool,
}

struct Facts {
    bodies: HashMap<Function, Body>,
    address_taken: Vec<Function>,
}

pub fn print(module: Module) -> bool {
    let functions = module.functions();
    let is_kernel = |function: &Function| KERNEL_CONVENTIONS.contains(&function.calling_convention());
    let facts = Facts {
        bodies: functions.iter().map(|&function| (function, body(function))).collect(),
        address_taken: functions
            .iter()
            .copied()
            .filter(|it| !is_kernel(it) && is_taken(it.value()))
            .collect(),
    };
    for &kernel in functions.iter().filter(|function| is_kernel(function) && !function.is_declaration()) {
        println!("{}", facts.lines(kernel).join("\n"));
    }
    false
}

fn is_taken(value: Value) -> bool {
    value.users().into_iter().any(|user| match user.as_global() {
        Some(global) => !global.name().starts_with("llvm.") || !global.name().ends_with(".used"),
        None if user.is_call() => user.arguments().contains(&value),
        None => user.is_instruction() || is_taken(user),
    })
}

fn body(function: Function) -> Body {
    let mut body = Body {
        reads_id: function.calls().iter().any(|call| call.callee_starts_with(KERNEL_ID)),
        ..Body::default()
    };
    let mut constants = Vec::new();
    for instruction in
        function.instructions().into_iter().filter(|it| !it.callee_starts_with("llvm.donothing"))
    {
        if instruction.is_call() {
            let called = instruction.called_value();
            body.calls.push((instruction, called.aliasee().unwrap_or(called).resolve_alias().as_function()));
        }
        let is_source = matches!(instruction.op(), Some(Op::Load | Op::IntToPtr | Op::ExtractValue));
        body.finds_pointers |= is_source && instruction.ty().scalar().address_space() == Some(3);
        if let Some(table) = body.reads_id.then(|| table_read_by(instruction)).flatten() {
            body.lookups.push((table, byte_in_row(instruction.operand(0), table)));
        }
        constants.extend(instruction.operands().into_iter().filter(|operand| operand.is_constant()));
    }
    constants.retain(|&constant| {
        !body.lookups.iter().any(|(table, _)| constant.underlying_object() == table.value())
    });
    body.variables = variables_in(constants.clone(), false);
    body.stored_variables = variables_in(constants, true);
    body
}

/// The constant array that a load reads at an address that depends on the kernel id.
fn table_read_by(load: Value) -> Option<Global> {
    let address = load.address().filter(|_| load.has_op(Op::Load))?;
    let table = address
        .underlying_object()
        .as_global()
        .filter(|it| it.is_read_only() && it.ty().element().is_some())?;
    let inputs = |value: Value| if value.has_op(Op::Load) { vec![] } else { value.operands() };
    reachable([address], inputs).iter().any(|input| input.callee_starts_with(KERNEL_ID)).then_some(table)
}

fn byte_in_row(pointer: Value, table: Global) -> Option<u64> {
    if pointer == table.value() {
        return Some(0);
    }
    let module = table.module();
    let row_bytes = module.size_of(table.ty().element()?).max(1);
    let step = module.offset_in_row(Some(pointer).filter(|it| it.has_op(Op::GetElementPtr))?, row_bytes)?;
    Some((byte_in_row(pointer.operand(0), table)? + step) % row_bytes)
}

fn variables_in(constants: Vec<Value>, through_initializers: bool) -> Vec<Global> {
    let inside = |constant: Value| match constant.as_global() {
        Some(global) => global.initializer().filter(|_| through_initializers).into_iter().collect(),
        None => constant.aliasee().into_iter().chain(constant.operands()).collect::<Vec<_>>(),
    };
    let globals = reachable(constants, inside).into_iter().filter_map(Value::as_global);
    globals.filter(|global| global.address_space() == 3).collect()
}

fn first_number(value: Value, kind: &str) -> Option<i64> {
    value.attachment(kind)?.first()?.as_int()
}

fn or_dash(number: Option<i64>) -> String {
    number.map_or("-".into(), |number| number.to_string())
}

fn name(value: Value) -> String {
    let text = Some(value.name()).filter(|name| !name.is_empty());
    text.unwrap_or_else(|| format!("{value:?}").split(' ').next().unwrap_or_default().into())
        .escape_debug()
        .collect()
}

impl Facts {
    fn targets(&self, callee: Option<Function>) -> Vec<Function> {
        callee.map_or_else(|| self.address_taken.clone(), |callee| vec![callee])
    }

    fn reached(&self, roots: Vec<Function>) -> Vec<Function> {
        reachable(roots, |function| {
            let callees: HashSet<_> =
                self.bodies[&function].calls.iter().map(|&(_, callee)| callee).collect();
            callees.into_iter().flat_map(|callee| self.targets(callee))
        })
    }

    fn needs_id(&self, roots: Vec<Function>) -> bool {
        self.reached(roots).iter().any(|function| self.bodies[function].reads_id)
    }

    fn lines(&self, kernel: Function) -> Vec<String> {
        let id = first_number(kernel.value(), KERNEL_ID);
        let (mut variables, mut faults, mut reads_table) = (HashSet::new(), BTreeSet::new(), false);
        let functions = self.reached(vec![kernel]);
        let finds_pointers = functions.iter().any(|function| self.bodies[function].finds_pointers);
        for function in functions {
            let body = &self.bodies[&function];
            variables.extend(if finds_pointers { &body.stored_variables } else { &body.variables });
            faults.extend(self.function_faults(function, function == kernel));
            for &(table, byte) in &body.lookups {
                reads_table = true;
                match id.and_then(|id| entries(table, id as u32, byte)) {
                    Some(entries) => variables.extend(variables_in(entries, false)),
                    None => _ = faults.insert(format!("table '{}' has no entry for it", name(table.value()))),
                }
            }
        }
        let head = format!("kernel\t{}\t{}", name(kernel.value()), or_dash(id.filter(|_| reads_table)));
        let faults = faults.into_iter().map(|fault| format!("fault\t{fault}"));
        [head].into_iter().chain(variables.into_iter().map(variable_line)).chain(faults).collect()
    }

    fn function_faults(&self, function: Function, is_kernel: bool) -> Vec<String> {
        let (body, mut faults) = (&self.bodies[&function], Vec::new());
        let drops_id = |&(call, callee): &(Value, _)| {
            call.has_call_attribute(NO_KERNEL_ID) && self.needs_id(self.targets(callee))
        };
        let refuses_id = !is_kernel && function.attribute(NO_KERNEL_ID).is_some();
        if refuses_id && self.needs_id(vec![function]) || body.calls.iter().any(drops_id) {
            faults.push(format!(
                "\"{NO_KERNEL_ID}\" in '{}' keeps the id from a lookup",
                name(function.value())
            ));
        }
        let unplaceable = body.variables.iter().filter(|variable| !is_kernel && variable.bytes() == 0);
        faults.extend(unplaceable.map(|variable| {
            format!("'{}' uses dynamic '{}' without a table", name(function.value()), name(variable.value()))
        }));
        faults
    }
}

/// The entries of a row that a load may read; `None` if it can only read an undefined one.
fn entries(table: Global, id: u32, byte: Option<u64>) -> Option<Vec<Value>> {
    let row = table.initializer()?.element(id)?;
    let entry = match (row.ty().element(), byte) {
        (Some(word), Some(byte)) => row.element((byte / table.module().size_of(word)) as u32)?,
        _ => row,
    };
    (!entry.is_undefined()).then(|| vec![entry])
}

/// A copy made by `omp-lds` goes by the name of the variable that it stands for.
fn variable_line(variable: Global) -> String {
    let origin = variable.value().attachment("ompforge.lds").and_then(|fields| fields.first().copied());
    let address = or_dash(first_number(variable.value(), "absolute_symbol"));
    let name = name(origin.unwrap_or(variable.value()));
    format!("variable\t{name}\t{address}\t{}\t{}", variable.bytes(), variable.alignment())
}
