//! Keeps the runtime's state right for callees that the draft cannot see into.
//!
//! The kernel starts the runtime as before, and each region that holds such a call becomes a function
//! again and runs through the runtime's own fork. Its loops and reductions stay rewritten.

use super::Rewrite;
use ompforge_llvm::{Block, Builder, Function, Op, Value};
use ompforge_openmp::{Draft, Effects, Fork, Kernel, Marker, Obstacle, Refusal, Region, Regions, Runtime};
use std::collections::HashSet;

/// The regions with such calls: the call that says so, and the region's blocks.
pub struct Observers(Vec<(Value, Region, Vec<Block>)>);

impl Observers {
    pub fn find(draft: &Draft, function: Function) -> Observers {
        let observes = |&call: &Value| {
            Runtime::of(call).is_none() && draft.program.effects(call).intersects(Effects::OBSERVES)
        };
        let observed = Regions::of(function).outermost.into_iter().filter_map(|(region, blocks)| {
            let call = blocks.iter().flat_map(|block| block.instructions()).find(observes)?;
            Some((call, region, blocks))
        });
        Observers(observed.collect())
    }

    /// Markers must have no uses left. Returns whether there was any such region.
    pub fn run_through_runtime(self, rewrite: &mut Rewrite, thread: Value) -> Result<bool, Refusal> {
        let Some(&(first, ..)) = self.0.first() else { return Ok(false) };
        let draft = &rewrite.draft;
        let refusal =
            || Obstacle::UnknownShape("a region with an unknown call").at(draft.kernel.function.value());
        let ((start_up, shut_down), fork) =
            draft.start_up.zip(draft.shut_down).zip(draft.fork).ok_or_else(refusal)?;
        let text = "this call may use the OpenMP runtime, whose state is therefore kept; \
                    define the callee in this file to drop it";
        let function = first.function();
        let b = function.prologue();
        b.call(start_up, &[b.generic(draft.kernel.environment()), Kernel::launch_record(&b)]);
        function
            .with_op(Op::Return)
            .into_iter()
            .for_each(|exit| _ = Builder::before(exit).call(shut_down, &[]));

        let calls: Vec<Value> = self.0.iter().map(|&(call, ..)| call).collect();
        for (_, region, blocks) in self.0 {
            let markers = blocks.iter().flat_map(|block| block.instructions());
            markers.filter(|&call| Marker::of(call).is_some()).for_each(Value::erase);
            let choice = region.enter.block().terminator().split_before();
            let body = extract_with_locals(&[vec![choice], blocks].concat()).ok_or_else(refusal)?;
            fork_again(body, fork, region.width(), thread);
        }
        calls.into_iter().for_each(|call| rewrite.missed("OF209", call, text));
        Ok(true)
    }
}

/// Locals that only these blocks use go along, where LLVM can keep them in registers.
fn extract_with_locals(blocks: &[Block]) -> Option<Function> {
    let inside: HashSet<Block> = blocks.iter().copied().collect();
    let is_theirs = |local: &Value| {
        local.has_op(Op::Alloca) && local.users().iter().all(|user| inside.contains(&user.block()))
    };
    let locals: Vec<Value> =
        blocks[0].function().entry().instructions().into_iter().filter(is_theirs).collect();
    let locals: Vec<Value> = locals.into_iter().filter(|local| local.operand(0).is_constant()).collect();
    locals.iter().for_each(|local| local.move_before(blocks[0].terminator()));
    let body = Function::extract(blocks)?;
    locals.iter().for_each(|local| local.move_before(body.entry().first()));
    Some(body)
}

fn fork_again(body: Function, fork: Function, width: Value, thread: Value) {
    let (module, call) = (body.module(), body.value().users()[0]);
    let pointer = module.pointer(0);
    let task = module.add_function(&format!("{}.task", body.name()), module.void().function(&[pointer; 3]));
    task.add_flags(&["convergent", "nounwind"]);
    for attribute in ["target-cpu", "target-features"] {
        body.attribute(attribute).inspect(|value| task.set_attribute(attribute, value));
    }
    body.remove_attribute("kernel");
    body.add_flags(&["convergent"]);
    [body, task].into_iter().for_each(crate::shelter::always);
    task.define().call(body, &task.parameters()[2..2 + call.arguments().len()]);

    let b = Builder::before(call);
    Fork::build(&b, fork, width, task, call.arguments().first().copied().unwrap_or(pointer.zero()));
    // The runtime skips the body in threads beyond the width, but it also passes their values on.
    call.guard_through(call, b.ule(width, thread));
}
