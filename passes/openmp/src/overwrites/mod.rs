//! Finds the arrays that a kernel overwrites, and of whose old values it reads none.
//!
//! ```c
//! for (i = 0; i < n; i++)
//!   for (j = 0; j < m; j++) {
//!     c[i * ld + j] = 0;                            // every iteration stores here,
//!     for (k = 0; k < l; k++) c[i * ld + j] += …;   // and reads nothing else of c
//!   }
//! ```
//!
//! Whether those stores leave a gap, and whether another pointer leads there, only the host can tell.

mod formula;
mod nest;

use crate::Model;
use formula::Formula;
use nest::Nest;
use ompforge_abi::overwrites::{MOST_LETTERS, MOST_LOOPS, MOST_STORES, Step::*};
use ompforge_llvm::{Block, Op, Uses, Value};
use std::collections::HashSet;

/// Each write is compared with all the others.
const MOST_WRITES: usize = 16;

/// The bytes of an access, and their offset.
type Span = (Formula, Formula);

/// The [formulas](ompforge_abi::overwrites) for all of the region's parameters.
pub fn overwritten(model: &Model) -> String {
    let (draft, own) = (model.draft, model.draft.kernel.function.parameters());
    let in_draft =
        |parameter| draft.function.parameters()[own.iter().position(|&it| it == parameter)?].into();
    let parameters: Vec<Value> = draft.kernel.region_parameters().into_iter().filter_map(in_draft).collect();
    let pointers = (0..).zip(&parameters).filter(|(_, each)| each.ty().is_pointer());
    let formulas: String = pointers
        .filter_map(|(index, &array)| Some(Parameter.with(index) + &of_array(array, model, &parameters)?))
        .collect();
    // Another kernel could then be told when to look at what has not been overwritten yet.
    let synchronizes = || {
        let code = draft.function.calls().into_iter().filter_map(Value::callee).collect::<Vec<_>>();
        let code = draft.program.reached_from_all(&code).into_iter().chain([draft.function]);
        code.flat_map(|function| function.instructions()).any(Value::is_ordered)
    };
    if formulas.is_empty() || synchronizes() { String::new() } else { formulas }
}

fn of_array(array: Value, model: &Model, parameters: &[Value]) -> Option<String> {
    let uses = Uses::of(array);
    let copies_itself =
        |write: &Value| write.is_memory_intrinsic() && uses.derived.contains(&write.operand(1));
    let is_plain = uses.is_complete() && !uses.mixed && !uses.writes.iter().any(copies_itself);
    let writes = (is_plain && uses.writes.len() <= MOST_WRITES).then_some(&uses.writes)?;
    let mut tried = HashSet::new();
    let nests = writes.iter().filter_map(|write| Nest::around(write.block(), model, parameters));
    let mut nests = nests.filter(|nest| tried.insert(nest.loops.last().map(|innermost| innermost.header)));
    nests.find_map(|nest| in_nest(&nest, array, &uses, model).filter(|_| nest.counts.len() <= MOST_LOOPS))
}

fn in_nest(nest: &Nest, array: Value, uses: &Uses, model: &Model) -> Option<String> {
    let span = |access: Value, is_write: bool| {
        nest.loops.last().is_none_or(|innermost| innermost.defines(access)).then_some(())?;
        if access.is_memory_intrinsic() {
            let offset = nest.reader.offset(access.operand(usize::from(!is_write)), array)?;
            return Some((nest.reader.invariant(access.operand(2))?, offset));
        }
        let ty = if access.has_op(Op::Store) { access.operand(0).ty() } else { access.ty() };
        // Any other type may have bytes that a store leaves alone.
        let is_solid = ty.is_float() || ty.is_pointer() || matches!(ty.int_bits(), Some(8 | 16 | 32 | 64));
        let bytes = is_solid.then(|| Formula::constant(access.module().size_of(ty)))?;
        Some((bytes, nest.reader.offset(access.address()?, array)?))
    };
    let spans: Vec<(Value, Span)> =
        uses.writes.iter().filter_map(|&it| Some((it, span(it, true)?))).collect();
    let writes_of = |span: &Span| -> Vec<Value> {
        spans.iter().filter(|(_, other)| other == span).map(|&(write, _)| write).collect()
    };
    let (mut certain, mut conditions): (Vec<&Span>, Vec<Formula>) = (Vec::new(), Vec::new());
    for (_, span) in &spans {
        let blocks: Vec<Block> = writes_of(span).into_iter().map(Value::block).collect();
        if let Some(needed) = nest.conditions(&blocks).filter(|_| !certain.contains(&span)) {
            certain.push(span);
            for condition in needed {
                if !conditions.contains(&condition) {
                    conditions.push(condition);
                }
            }
        }
    }
    let follows_write = |&read: &Value| {
        let writes = span(read, false).filter(|it| certain.contains(&it)).map(|it| writes_of(&it));
        writes.into_iter().flatten().any(|write| model.dominators.dominates(write, read))
    };
    ((1..=MOST_STORES).contains(&certain.len()) && uses.reads.iter().all(follows_write)).then_some(())?;

    let parts = (conditions.iter().map(|each| each.then(Require)))
        .chain(nest.counts.iter().map(|each| each.then(Count)))
        .chain(certain.iter().flat_map(|(bytes, offset)| [bytes.then(Bytes), offset.then(Offset)]));
    let text: String = parts.map(|each| each.text).chain([End.to_string()]).collect();
    (text.len() <= MOST_LETTERS).then_some(text)
}
