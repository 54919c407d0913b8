//! Translates the inline PTX in libdevice and the OpenMP runtime: single floating-point instructions,
//! `nanosleep`, `griddepcontrol`, and the multi-word integer arithmetic of trigonometric range reduction.

use std::collections::HashMap;

use anyhow::{Context, Result};

use crate::api::{Builder, Value, opcode};
use crate::intrinsics::call_intrinsic;
use crate::ir::{UNNAMED, number};
use crate::runtime::Runtime;

/// Returns what stands for the result of `call`, whose callee is inline assembly.
pub fn translate(runtime: &Runtime, call: Value, text: &str) -> Result<Value> {
    let statements = text.trim().trim_start_matches('{').trim_end_matches('}').split(';');
    let statements: Vec<_> =
        statements.map(words).filter(|words| words.first().is_some_and(|&first| first != ".reg")).collect();
    let arguments = call.arguments();
    let result = match statements.iter().map(Vec::as_slice).collect::<Vec<_>>()[..] {
        // A kernel starts only when the one before it has ended.
        [] | [["griddepcontrol.wait"]] if call.first_use().is_none() => Some(call),
        [["nanosleep.u32", _]] => Some(runtime.call("nvvm_nanosleep", call.ty(), &[])),
        [[name, operands @ ..]] if name.ends_with(".f32") || name.ends_with(".f64") => {
            let in_order =
                (0..=arguments.len()).map(|index| format!("${index}")).eq(operands.iter().copied());
            in_order.then(|| call_intrinsic(runtime, &format!("nvvm.{name}"), call, &arguments)).flatten()
        }
        _ => integer_block(runtime.before(call), call, &statements),
    };
    result.with_context(|| format!("the simulator does not support the inline assembly {text:?}"))
}

fn words(statement: &str) -> Vec<&str> {
    statement
        .split(|letter: char| letter.is_whitespace() || letter == ',')
        .filter(|word| !word.is_empty())
        .collect()
}

fn integer_block(builder: Builder, call: Value, statements: &[Vec<&str>]) -> Option<Value> {
    let outputs = call.ty().fields();
    let arguments = call.arguments();
    if outputs.is_empty() || !arguments.iter().all(|argument| argument.ty().is_integer()) {
        return None;
    }
    let inputs = (outputs.len()..).zip(arguments);
    let registers = inputs.map(|(index, value)| (format!("${index}"), builder.to_int(value, 64))).collect();
    let mut machine = Machine { builder, registers, carry: number(64, 0) };
    statements.iter().try_for_each(|statement| machine.execute(statement))?;
    outputs.into_iter().zip(0..).try_fold(call.ty().poison(), |result, (ty, index)| {
        let field = builder.resize(machine.read(&format!("${index}"))?, ty, 0, UNNAMED);
        Some(builder.insert(result, field, index, UNNAMED))
    })
}

/// Every register is held in 64 bits.
struct Machine {
    builder: Builder,
    registers: HashMap<String, Value>,
    carry: Value,
}

impl Machine {
    fn read(&self, operand: &str) -> Option<Value> {
        operand.parse().ok().map(|literal| number(64, literal)).or(self.registers.get(operand).copied())
    }

    fn half(&self, which: &str, value: Value) -> Option<Value> {
        match which {
            "lo" => Some(self.builder.apply(opcode::AND, value, number(64, u32::MAX.into()))),
            "hi" => Some(self.builder.apply(opcode::LSHR, value, number(64, 32))),
            _ => None,
        }
    }

    fn product(&self, which: &str, left: &str, right: &str) -> Option<Value> {
        self.half(which, self.builder.apply(opcode::MUL, self.read(left)?, self.read(right)?))
    }

    fn execute(&mut self, statement: &[&str]) -> Option<()> {
        let (target, value) = match *statement {
            ["mov.b64", low, high, source] if low.starts_with('{') => {
                let source = self.read(source)?;
                self.registers.insert(low[1..].into(), self.half("lo", source)?);
                (high.strip_suffix('}')?, self.half("hi", source)?)
            }
            ["mov.b64", target, low, high] => {
                let high =
                    self.builder.apply(opcode::SHL, self.read(high.strip_suffix('}')?)?, number(64, 32));
                (target, self.builder.apply(opcode::OR, high, self.read(low.strip_prefix('{')?)?))
            }
            [name, target, ref sources @ ..] => {
                (target, self.arithmetic(name.strip_suffix(".u32")?, sources)?)
            }
            _ => return None,
        };
        self.registers.insert(target.into(), value);
        Some(())
    }

    /// A `c` after the operation takes the carry in, and `.cc` gives it out.
    fn arithmetic(&mut self, name: &str, sources: &[&str]) -> Option<Value> {
        let parts: Vec<_> = name.trim_end_matches(".cc").split('.').collect();
        let (operation, left, right) = match (&parts[..], sources) {
            (["mul", half], [a, b]) => return self.product(half, a, b),
            (["mad" | "madc", half], [a, b, c]) => (opcode::ADD, self.product(half, a, b)?, self.read(c)?),
            (["add" | "addc"], [a, b]) => (opcode::ADD, self.read(a)?, self.read(b)?),
            (["sub" | "subc"], [a, b]) => (opcode::SUB, self.read(a)?, self.read(b)?),
            _ => return None,
        };
        let mut wide = self.builder.apply(operation, left, right);
        if parts[0].ends_with('c') {
            wide = self.builder.apply(operation, wide, self.carry);
        }
        if name.ends_with(".cc") {
            self.carry = self.builder.apply(opcode::AND, self.half("hi", wide)?, number(64, 1));
        }
        self.half("lo", wide)
    }
}
