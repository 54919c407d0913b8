//! Lets a region leave its arrays on the device when another region follows, and gives them back in time.
//!
//! ```text
//! for (…) {                             for (…) {
//!   target map(a) …;             =>       target map(a) …;        // keeps a
//!   if (x[0] < limit) break;              touch(&x[0]);           // brings a back if x[0] lies in it
//! }                                       if (x[0] < limit) break;
//!                                       }
//!                                       release();
//! ```
//!
//! Real addresses settle aliasing, in `runtime/held.h`. A drain releases everything, so this step only looks after
//! what needs none: plain accesses, quiet calls and returns. A function that launches is called through a copy, which
//! may be entered and left with arrays held.

use crate::drains::{Meaning, is_fallback, is_trusted};
use crate::runtime::{self, EXPECT_LAUNCH, LAUNCH, RELEASE, TOUCH};
use ompforge_abi::queueing::SMALLEST_WATCHED;
use ompforge_abi::symbol::demangle;
use ompforge_llvm::{
    Block, Builder, Diagnostic, Function, Location, Module, Op, Value, components, has_cycle, reachable,
};
use std::collections::{HashMap, HashSet};

/// The runtime's last argument: at first whether the region may map an array by itself, and in the end whether it keeps it.
const KEEPS: usize = 7;
/// A function with more accesses between its launches releases instead, since a branch for each slows the back end.
const MOST_TOUCHES: usize = 400;

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Launch {
        maps_arrays: bool,
    },
    /// Of a function that launches.
    Call(Function),
    Touch,
    Release,
    /// A drain will stand before it.
    Observe,
}

pub fn insert(module: Module) {
    let launches =
        module.function(&runtime::symbol(LAUNCH.name)).map_or_else(Vec::new, |it| it.value().users());
    let mapping: Vec<Value> =
        launches.iter().copied().filter(|call| !call.operand(KEEPS).is_zero()).collect();
    let with_callers = |calls: &[Value]| {
        let callers = |function: Function| {
            let calls = function
                .value()
                .users()
                .into_iter()
                .filter(move |user| user.is_call() && user.callee() == Some(function));
            calls.filter(move |_| can_copy(function)).map(Value::function)
        };
        reachable(calls.iter().map(|call| call.function()), callers)
    };
    let originals = with_callers(&mapping);
    let mut holder = Holder {
        mapping: originals.iter().copied().collect(),
        launching: with_callers(&launches).into_iter().filter(|&each| can_copy(each)).collect(),
        copies: HashMap::new(),
    };
    // Copies are made before any original changes.
    let mut plans: Vec<Plan> = originals.iter().map(|&each| holder.plan(each, false)).collect();
    let mut next = 0;
    while let Some(plan) = plans.get(next) {
        for callee in plan.calls.iter().map(|&(_, callee)| callee).collect::<Vec<_>>() {
            if !holder.copies.contains_key(&callee) {
                holder.copies.insert(callee, callee.duplicate());
                plans.push(holder.plan(holder.copies[&callee], true));
            }
        }
        next += 1;
    }
    plans.iter().for_each(|plan| plan.apply(&holder.copies));
}

/// An argument that is passed as a copy would have to be read first, and a table of labels leads into the original.
fn can_copy(function: Function) -> bool {
    let takes_copies =
        (0..function.parameters().len()).any(|index| function.parameter_has_flag(index, "byval"));
    is_trusted(function)
        && !takes_copies
        && !function.is_variadic()
        && function.with_op(Op::IndirectBr).is_empty()
}

struct Holder {
    /// The functions that lead to a region that maps arrays, and to any region.
    mapping: HashSet<Function>,
    launching: HashSet<Function>,
    copies: HashMap<Function, Function>,
}

#[derive(Default)]
struct Plan {
    launches: Vec<(Value, bool)>,
    calls: Vec<(Value, Function)>,
    /// Those of them that may be the first to hold an array.
    first_calls: Vec<Value>,
    touches: Vec<Value>,
    releases: Vec<Value>,
    /// Into loops that launch nothing.
    releasing_edges: Vec<(Block, Block)>,
    /// For regions in loops that cannot keep their arrays, the first thing in the way.
    obstacles: Vec<Value>,
}

impl Holder {
    fn step(&self, instruction: Value, is_copy: bool) -> Option<Step> {
        let meaning = Meaning::of(instruction);
        let is_last =
            |call: Value| call.is_tail_call() && call.next().is_some_and(|next| next.has_op(Op::Return));
        Some(match (meaning, instruction.op()?) {
            (Meaning::Observer(_), _) => Step::Observe,
            (Meaning::Launch, _) if runtime::is(instruction.callee()?, &LAUNCH) => {
                Step::Launch { maps_arrays: !instruction.operand(KEEPS).is_zero() }
            }
            // No release can follow a call that must be a jump.
            (Meaning::Call(callee), _)
                if self.launching.contains(&callee) && instruction.called_type() == callee.ty() =>
            {
                if is_last(instruction) && !is_copy { Step::Release } else { Step::Call(callee) }
            }
            (Meaning::Call(_), _) if !instruction.may_read() && !instruction.may_write() => return None,
            (Meaning::Quiet, _) if instruction.callee().is_some_and(runtime::is_own) => return None,
            (Meaning::Quiet, _) if !spans(instruction).is_empty() => {
                spans(instruction).iter().any(|span| may_be_held(span.address)).then_some(Step::Touch)?
            }
            (Meaning::Quiet, Op::Return) => {
                (!is_copy || has_large_locals(instruction.function())).then_some(Step::Release)?
            }
            (Meaning::Quiet, _) if !reaches_memory(instruction) => return None,
            _ => Step::Release,
        })
    }

    fn maps_arrays(&self, step: Step) -> bool {
        step == Step::Launch { maps_arrays: true }
            || matches!(step, Step::Call(callee) if self.mapping.contains(&callee))
    }

    /// `is_copy` says that the function is entered with arrays held, and that more regions follow it.
    fn plan(&self, function: Function, is_copy: bool) -> Plan {
        let all =
            function.instructions().into_iter().filter_map(|each| Some((each, self.step(each, is_copy)?)));
        let mut steps: HashMap<Value, Step> = all.collect();
        let host_loops = host_loops(&function.blocks(), &steps);
        let mut plan = self.plan_with(function, is_copy, &steps, &host_loops);
        if plan.touches.len() > MOST_TOUCHES {
            steps.values_mut().filter(|step| **step == Step::Touch).for_each(|step| *step = Step::Release);
            plan = self.plan_with(function, is_copy, &steps, &host_loops);
        }
        plan
    }

    fn plan_with(
        &self,
        function: Function,
        is_copy: bool,
        steps: &HashMap<Value, Step>,
        host_loops: &HashSet<Block>,
    ) -> Plan {
        let (instructions, step) = (function.instructions(), |each: Value| steps.get(&each).copied());
        let ends_hold = |each: Value| {
            matches!(step(each), Some(Step::Release | Step::Observe)) || host_loops.contains(&each.block())
        };
        let maps_arrays = |each: Value| step(each).is_some_and(|step| self.maps_arrays(step));

        // The instructions after which a held array may be used again.
        let uses = instructions
            .iter()
            .copied()
            .filter(|&each| maps_arrays(each) || (is_copy && each.has_op(Op::Return)));
        let earlier = |each: Value| if ends_hold(each) { Vec::new() } else { each.predecessors() };
        let useful: HashSet<Value> = reachable(uses.flat_map(earlier), earlier).into_iter().collect();

        // The instructions before which arrays may be held.
        let later = |each: Value| match step(each) {
            _ if ends_hold(each) => Vec::new(),
            Some(Step::Launch { .. }) if !useful.contains(&each) => Vec::new(),
            _ => successors(each),
        };
        let holders =
            instructions.iter().copied().filter(|&each| maps_arrays(each) && useful.contains(&each));
        let starts = holders.flat_map(successors).chain(is_copy.then(|| function.entry().first()));
        let holding: HashSet<Value> = reachable(starts, later).into_iter().collect();

        let mut plan = Plan::default();
        for each in instructions {
            let (is_held, is_useful) = (holding.contains(&each), useful.contains(&each));
            match step(each) {
                _ if host_loops.contains(&each.block()) => {}
                Some(Step::Launch { .. }) => {
                    plan.launches.push((each, is_useful && (maps_arrays(each) || is_held)))
                }
                Some(Step::Call(callee)) if is_held || (is_useful && maps_arrays(each)) => {
                    plan.calls.push((each, callee))
                }
                Some(Step::Touch) if is_held => plan.touches.push(each),
                Some(Step::Release) if is_held => plan.releases.push(each),
                _ => {}
            }
            if each == each.block().terminator() && (is_held || maps_arrays(each)) && !later(each).is_empty()
            {
                let into_loops = each.block().successors().into_iter().filter(|to| host_loops.contains(to));
                plan.releasing_edges
                    .extend(reachable(into_loops, |_| None).into_iter().map(|to| (each.block(), to)));
            }
            if is_useful && maps_arrays(each) && matches!(step(each), Some(Step::Call(_))) {
                plan.first_calls.push(each);
            }
            if !is_copy && !is_useful && maps_arrays(each) {
                plan.obstacles.extend(obstacle_in_loop(each, ends_hold));
            }
        }
        plan
    }
}

fn successors(instruction: Value) -> Vec<Value> {
    instruction.next().map_or_else(
        || instruction.block().successors().into_iter().map(Block::first).collect(),
        |next| vec![next],
    )
}

/// The first thing that ends a hold on the way from a launch back to itself.
fn obstacle_in_loop(launch: Value, ends_hold: impl Fn(Value) -> bool) -> Option<Value> {
    let before: HashSet<Value> =
        reachable(launch.predecessors(), |each| each.predecessors()).into_iter().collect();
    let onwards = |each: Value| if is_fallback(each) { Vec::new() } else { successors(each) };
    let is_cause =
        |&each: &Value| ends_hold(each) && !is_fallback(each) && (each.is_call() || each.address().is_some());
    reachable(successors(launch), onwards).into_iter().filter(|each| before.contains(each)).find(is_cause)
}

/// The blocks of the loops that touch memory and launch nothing. A check for each access would slow them.
fn host_loops(blocks: &[Block], steps: &HashMap<Value, Step>) -> HashSet<Block> {
    let of_loop = |members: Vec<Block>| {
        let mut own =
            members.iter().flat_map(|block| block.instructions()).filter_map(|each| steps.get(&each));
        if !own.clone().any(|step| matches!(step, Step::Launch { .. } | Step::Call(_))) {
            return if own.next().is_some() { members.into_iter().collect() } else { HashSet::new() };
        }
        let inside: HashSet<Block> = members.iter().copied().collect();
        let is_entry = |block: &Block| block.predecessors().iter().any(|from| !inside.contains(from));
        let inner: Vec<Block> = members.iter().copied().filter(|block| !is_entry(block)).collect();
        if inner.len() < members.len() { host_loops(&inner, steps) } else { HashSet::new() }
    };
    components(blocks).into_iter().filter(|members| has_cycle(members)).flat_map(of_loop).collect()
}

struct Span {
    address: Value,
    bytes: Value,
    writes: bool,
}

/// The memory that an instruction touches, if it is of a kind that says so.
fn spans(instruction: Value) -> Vec<Span> {
    let (module, operand) = (instruction.module(), |index| instruction.operand(index));
    let size = |bytes: u64| module.int(64).constant(bytes);
    let span = |address, bytes, writes| Span { address, bytes, writes };
    let all = match instruction.op() {
        Some(Op::Load) => vec![span(operand(0), size(module.size_of(instruction.ty())), false)],
        Some(Op::Store) => vec![span(operand(1), size(module.size_of(operand(0).ty())), true)],
        _ if instruction.is_memory_intrinsic() => {
            let source = operand(1).ty().is_pointer().then(|| span(operand(1), operand(2), false));
            source.into_iter().chain([span(operand(0), operand(2), true)]).collect()
        }
        // Its memory may go to another variable next.
        _ if instruction.callee_starts_with("llvm.lifetime.end") => {
            let object = instruction.arguments().pop().expect("a pointer").underlying_object();
            let bytes = object.has_op(Op::Alloca).then(|| object.allocated_bytes()).flatten();
            bytes.map(|bytes| span(object, size(bytes), true)).into_iter().collect()
        }
        _ => Vec::new(),
    };
    if all.iter().all(|each| each.address.ty().address_space() == Some(0)) { all } else { Vec::new() }
}

/// A section lies within one object.
fn may_be_held(address: Value) -> bool {
    let object = address.underlying_object();
    let bytes = match object.as_global() {
        Some(global) => global.has_final_definition().then(|| global.bytes()),
        None => object.has_op(Op::Alloca).then(|| object.allocated_bytes()).flatten(),
    };
    bytes.is_none_or(|bytes| bytes >= SMALLEST_WATCHED)
}

fn has_large_locals(function: Function) -> bool {
    function.with_op(Op::Alloca).into_iter().any(may_be_held)
}

/// Of an instruction that needs no drain. The libraries' quiet functions reach only what they are handed.
fn reaches_memory(instruction: Value) -> bool {
    let is_note =
        ["llvm.lifetime.start", "llvm.assume", "llvm.experimental.noalias", "llvm.stacksave", "__kmpc_"]
            .iter()
            .any(|name| instruction.callee_starts_with(name));
    let is_handed_nothing =
        instruction.is_call() && !instruction.arguments().iter().any(|each| each.ty().scalar().is_pointer());
    (instruction.may_read() || instruction.may_write()) && !is_note && !is_handed_nothing
}

impl Plan {
    fn apply(&self, copies: &HashMap<Function, Function>) {
        let if_watched = |next: Value, then: &dyn Fn(&Builder)| {
            let b = Builder::before(next);
            b.if_then(runtime::is_watched(&b), then);
        };
        let release = |b: &Builder| _ = runtime::call(b, &RELEASE, &[]);
        self.report();
        self.launches.iter().for_each(|&(call, keeps)| {
            call.set_operand(KEEPS, call.operand(KEEPS).ty().constant(keeps.into()))
        });
        self.calls.iter().for_each(|&(call, callee)| call.set_callee(copies[&callee]));
        self.first_calls
            .iter()
            .for_each(|&call| _ = runtime::call(&Builder::before(call), &EXPECT_LAUNCH, &[]));
        // Only the edges of branches can be split.
        let place_of = |&(from, to): &(Block, Block)| match from.terminator().op() {
            Some(Op::Invoke | Op::IndirectBr | Op::CallBr) => first_free_place(to),
            _ => from.split_edges(to).terminator(),
        };
        let places: Vec<Value> = self.releasing_edges.iter().map(place_of).collect();
        places.into_iter().chain(self.releases.iter().copied()).for_each(|place| if_watched(place, &release));
        for &access in &self.touches {
            if_watched(access, &|b| {
                for Span { address, bytes, writes } in spans(access) {
                    runtime::call(b, &TOUCH, &[address, b.widen(bytes), b.i32(writes.into())]);
                }
            });
        }
    }

    fn report(&self) {
        for &(call, _) in
            self.launches.iter().filter(|(call, keeps)| *keeps && !call.operand(KEEPS).is_zero())
        {
            let text = "the arrays that this region maps stay on the device for the next one, unless the host touches them";
            call.function().diagnose(Diagnostic::Made, Location::of(call), "OF705", text);
        }
        for &obstacle in &self.obstacles {
            let cause = match obstacle.callee() {
                Some(callee) => format!("'{}' may use them", demangle(&callee.name())),
                None => "the host may use them here".into(),
            };
            let text = format!(
                "a region in this loop copies its arrays in every round unless they are on the device, because {cause}; \
                 put `target data` around the loop, and `target update` where the host needs values"
            );
            obstacle.function().diagnose(Diagnostic::Missed, Location::of(obstacle), "OF706", &text);
        }
    }
}

fn first_free_place(block: Block) -> Value {
    let first = block.first_after_phis();
    if first.has_op(Op::LandingPad) { first.next().expect("a terminator") } else { first }
}
