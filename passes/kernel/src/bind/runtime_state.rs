//! Keeps the runtime's state right for callees that the draft cannot see into.
//!
//! The kernel starts the runtime as before, and runs such calls through the runtime's own fork. Its loops
//! and reductions stay rewritten.
//!
//! Once a callee has opened a nested region, the runtime runs every later fork in each thread on its own.
//! So one fork encloses the whole kernel, whose sequential parts never look at the state. Only an SPMD
//! kernel's region with an `if` clause, or with a width that differs between teams, gets a fork of its own.

use crate::team::Rewrite;
use ompforge_llvm::{Block, Builder, Function, Op, Value, reachable};
use ompforge_openmp::{Draft, Fork, Kernel, Marker, Observer, Obstacle, Refusal, Regions, shelter};
use std::collections::HashSet;

pub struct Observers {
    all: Vec<Observer>,
    have_whole_team: bool,
}

impl Observers {
    pub fn find(draft: &Draft, function: Function) -> Observers {
        let all = Observer::all(draft.program, &Regions::of(function));
        Observers { have_whole_team: all.iter().all(|each| each.region.has_whole_team()), all }
    }

    /// Markers must have no uses left. The kernel's own code begins at `start`, with a team of `size`.
    /// Returns whether there was any such region.
    pub fn run_through_runtime(
        self,
        rewrite: &mut Rewrite,
        draft: &Draft,
        start: Value,
        [thread, size]: [Value; 2],
    ) -> Result<bool, Refusal> {
        if self.all.is_empty() {
            return Ok(false);
        }
        let refusal =
            || Obstacle::unknown_shape("a region with an unknown call").at(draft.kernel.function.value());
        let ((start_up, shut_down), fork) =
            draft.start_up.zip(draft.shut_down).zip(draft.fork).ok_or_else(refusal)?;
        let text = "this call may use the OpenMP runtime, whose state is therefore kept; \
                    define the callee in this file to drop it";
        let calls: Vec<Value> = self.all.iter().map(|each| each.call).collect();
        let function = start.function();
        let code = start.split_before();
        let b = function.prologue();
        b.call(start_up, &[b.generic(draft.kernel.environment()), Kernel::launch_record(&b)]);
        let exits: HashSet<Block> =
            function.with_op(Op::Return).into_iter().map(Value::split_before).collect();
        exits.iter().for_each(|exit| _ = Builder::before(exit.terminator()).call(shut_down, &[]));

        if self.have_whole_team {
            let blocks =
                reachable([code], |block| block.successors().into_iter().filter(|to| !exits.contains(to)));
            fork_again(extract_with_locals(&blocks).ok_or_else(refusal)?, fork, size).erase();
        } else {
            for Observer { region, blocks, .. } in self.all {
                let choice = region.enter.block().terminator().split_before();
                let body = extract_with_locals(&[vec![choice], blocks].concat()).ok_or_else(refusal)?;
                // The runtime skips the body in threads beyond the width, but it also passes their values on.
                let call = fork_again(body, fork, region.width());
                call.guard_through(call, Builder::before(call).ule(region.width(), thread));
            }
        }
        calls.into_iter().for_each(|call| rewrite.missed("OF209", call, text));
        Ok(true)
    }
}

/// Locals that only these blocks use go along, where LLVM can keep them in registers.
fn extract_with_locals(blocks: &[Block]) -> Option<Function> {
    let markers =
        blocks.iter().flat_map(|block| block.instructions()).filter(|&call| Marker::of(call).is_some());
    markers.for_each(Value::erase);
    let inside: HashSet<Block> = blocks.iter().copied().collect();
    let is_theirs = |local: &Value| {
        local.has_op(Op::Alloca) && local.users().iter().all(|user| inside.contains(&user.block()))
    };
    let locals: Vec<Value> =
        blocks[0].function().entry().instructions().into_iter().filter(is_theirs).collect();
    let locals: Vec<Value> = locals.into_iter().filter(|local| local.operand(0).is_constant()).collect();
    locals.iter().for_each(|local| local.move_before(blocks[0].first()));
    // With several ways out, the function would return which one it took.
    let body = Function::extract(blocks).filter(|body| body.value().users()[0].ty().is_void())?;
    locals.iter().for_each(|local| local.move_before(body.entry().first()));
    Some(body)
}

/// Returns the direct call of `body`, which follows the fork.
fn fork_again(body: Function, fork: Function, width: Value) -> Value {
    let (module, call) = (body.module(), body.value().users()[0]);
    let pointer = module.pointer(0);
    let task = body.helper(&format!("{}.task", body.name()), module.void().function(&[pointer; 3]));
    body.remove_attribute("kernel");
    body.add_flags(&["convergent"]);
    [body, task].into_iter().for_each(shelter::always);
    task.define().call(body, &task.parameters()[2..2 + call.arguments().len()]);

    let b = Builder::before(call);
    Fork::build(&b, fork, width, task, call.arguments().first().copied().unwrap_or(pointer.zero()));
    call
}
