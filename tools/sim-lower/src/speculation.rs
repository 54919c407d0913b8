//! Keeps the loads that the optimizer may have made up from counting as the program's.
//!
//! LLVM moves a load out of its branch or loop when the address is valid. It may then race, harmlessly,
//! since its value is thrown away. So a load that its own block does not surely use is *doubtful*. It gets
//! a bit, each value computed from it carries that bit, and the runtime is told when the value has an effect.

use std::collections::{HashMap, HashSet};

use crate::api::{Block, Builder, Value, linkage, opcode};
use crate::graph::Graph;
use crate::ir::{self, UNNAMED, number};
use crate::runtime::Runtime;

/// What an instruction does with its operands.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Effect,
    Computes,
    Select,
    /// The other operand counts only while one has this value: true for `and`, false for `or`.
    Logic(bool),
    Phi,
    /// Returns a value to callers that are all known.
    Returns,
    Ignores,
}

/// LLVM makes all threads call some functions for which one would do, and guards the stores inside.
fn returns_bits(function: Value) -> bool {
    function.is_defined()
        && function.linkage() == linkage::INTERNAL
        && function.value_type().result() != ir::void()
        && !function.has_address_taken()
}

fn role(instruction: Value) -> Role {
    let is_flag = instruction.ty() == ir::int(1);
    match instruction.opcode() {
        opcode::PHI => Role::Phi,
        opcode::RETURN if returns_bits(instruction.block().function()) => Role::Returns,
        opcode::SELECT if instruction.operand(0).ty() == ir::int(1) => Role::Select,
        code @ (opcode::AND | opcode::OR) if is_flag => Role::Logic(code == opcode::AND),
        // LLVM freezes a condition in order to branch on it where the source does not.
        opcode::FREEZE if is_flag => Role::Ignores,
        opcode::CALL if instruction.calls("llvm.assume") => Role::Ignores,
        opcode::CALL if instruction.callee().as_function().is_some_and(Value::is_speculatable) => {
            Role::Computes
        }
        code if opcode::only_computes(code) => Role::Computes,
        _ => Role::Effect,
    }
}

/// Returns the bit of each doubtful load.
pub fn follow_doubtful_loads(runtime: &Runtime, functions: &[Value]) -> HashMap<Value, u64> {
    let mut doubtful = HashMap::new();
    for &function in functions {
        let graph = Graph::of(function);
        let blocks: Vec<_> =
            graph.blocks.iter().map(|&block| (block.instructions(), carried_round(&graph, block))).collect();
        let mut bits =
            Bits { runtime, of: HashMap::new(), loaded: Vec::new(), loaded_before: HashMap::new() };
        for (instructions, carried) in &blocks {
            let used = surely_used(instructions, carried);
            for &instruction in instructions {
                bits.follow(&graph, instruction);
                let callee = instruction.as_call().and_then(|call| call.callee().as_function());
                if callee.is_some_and(returns_bits) {
                    instruction.set_tail_call(0);
                    runtime.after(instruction);
                    let word = runtime.call("returned_loads", ir::int(64), &[]);
                    if used.contains(&instruction) {
                        runtime.call("use_loads", ir::void(), &[word]);
                    } else {
                        bits.of.insert(instruction, word);
                    }
                }
                let is_plain_load = instruction.opcode() == opcode::LOAD
                    && !instruction.is_atomic_or_volatile()
                    && instruction.operand(0).local().is_none();
                if is_plain_load && !used.contains(&instruction) {
                    let bit = 1 << (doubtful.len() % 64);
                    doubtful.insert(instruction, bit);
                    bits.of.insert(instruction, number(64, bit));
                    bits.loaded.push(bit);
                }
            }
            carried.iter().for_each(|carried| bits.carry(carried));
        }
    }
    doubtful
}

/// A value that a loop's latch hands to the next iteration.
struct Carried {
    phi: Value,
    value: Value,
    latch: Block,
}

fn carried_round(graph: &Graph, latch: Block) -> Vec<Carried> {
    let mut headers = latch.successors();
    headers.retain(|&next| !graph.precedes(latch, next));
    headers.dedup();
    let phis = headers
        .into_iter()
        .flat_map(Block::instructions)
        .filter(|instruction| instruction.opcode() == opcode::PHI);
    let from_latch = |phi: Value| {
        phi.incoming().into_iter().filter(|&(_, from)| from == latch).map(move |(value, _)| Carried {
            phi,
            value,
            latch,
        })
    };
    phis.flat_map(from_latch).collect()
}

fn surely_used(instructions: &[Value], carried: &[Carried]) -> HashSet<Value> {
    let mut used: HashSet<_> = carried.iter().map(|carried| carried.value).collect();
    for &instruction in instructions.iter().rev() {
        match (role(instruction), used.contains(&instruction)) {
            (Role::Effect, _) | (Role::Computes, true) => used.extend(instruction.operands()),
            (Role::Select, true) => used.extend([instruction.operand(0)]),
            _ => {}
        }
    }
    used
}

struct Bits<'a> {
    runtime: &'a Runtime,
    /// For each value that may come from doubtful loads, a word with their bits.
    of: HashMap<Value, Value>,
    /// The bit of each load so far, and how many those were at each phi.
    loaded: Vec<u64>,
    loaded_before: HashMap<Value, usize>,
}

impl Bits<'_> {
    fn word(&self, value: Value) -> Value {
        self.of.get(&value).copied().unwrap_or_else(|| number(64, 0))
    }

    fn union(&self, builder: Builder, values: &[Value]) -> Option<Value> {
        let words = values.iter().filter_map(|value| self.of.get(value).copied());
        words.reduce(|all, word| builder.apply(opcode::OR, all, word))
    }

    /// A load inside the loop is about to run again, so to carry its value round counts as an effect.
    fn carry(&self, &Carried { phi, value, latch }: &Carried) {
        let builder = self.runtime.before(latch.terminator());
        let since = |&count: &usize| self.loaded[count..].iter().fold(0, |all, bits| all | bits);
        let inside = self.loaded_before.get(&phi).map_or(u64::MAX, since);
        let part = |bits| builder.apply(opcode::AND, self.word(value), number(64, bits));
        if self.of.contains_key(&value) {
            self.runtime.call("use_loads", ir::void(), &[part(inside)]);
        }
        if let Some(word) = self.of.get(&phi) {
            let kept = part(!inside);
            let edges = (0..).zip(word.incoming()).filter(|&(_, (_, from))| from == latch);
            edges.for_each(|(index, _)| word.set_operand(index, kept));
        }
    }

    fn follow(&mut self, graph: &Graph, instruction: Value) {
        let operands = instruction.operands();
        if !operands.iter().any(|operand| self.of.contains_key(operand)) {
            return;
        }
        let (builder, none) = (self.runtime.before(instruction), number(64, 0));
        let word = match role(instruction) {
            Role::Ignores => return,
            Role::Effect => {
                let word = self.union(builder, &operands).unwrap_or(none);
                self.runtime.call("use_loads", ir::void(), &[word]);
                return;
            }
            Role::Returns => {
                self.runtime.call("return_loads", ir::void(), &[self.word(operands[0])]);
                return;
            }
            Role::Computes => self.union(builder, &operands).unwrap_or(none),
            Role::Select => {
                let chosen =
                    builder.select(operands[0], self.word(operands[1]), self.word(operands[2]), UNNAMED);
                builder.apply(opcode::OR, chosen, self.word(operands[0]))
            }
            Role::Logic(neutral) => {
                let [left, right] = [(0, 1), (1, 0)].map(|(this, other)| {
                    let word = self.word(operands[this]);
                    let [if_true, if_false] = if neutral { [word, none] } else { [none, word] };
                    builder.select(operands[other], if_true, if_false, UNNAMED)
                });
                builder.apply(opcode::OR, left, right)
            }
            Role::Phi => {
                self.loaded_before.insert(instruction, self.loaded.len());
                let phi = builder.phi(ir::int(64), UNNAMED);
                for (value, from) in instruction.incoming() {
                    let word =
                        if graph.precedes(from, instruction.block()) { self.word(value) } else { none };
                    phi.add_incoming(&word, &from, 1);
                }
                phi
            }
        };
        self.of.insert(instruction, word);
    }
}
