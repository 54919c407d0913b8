//! Lets the host runtime try a brief `target nowait` before libomp is given a task for it.
//!
//! ```text
//! task = allocate(); fill(task); submit(task);   =>   fill(draft);
//!                                                     if (!try_task(draft)) { task = allocate(); *task = draft; submit(task); }
//! ```

use crate::runtime::{self, COPY_TASK, TRY_TASK};
use ompforge_abi::host::{self, ALLOCATE_TARGET_TASK, SUBMIT_TASK, SUBMIT_TASK_WITH_DEPENDENCES, TIED_TASK};
use ompforge_abi::symbol::REGION_PREFIX;
use ompforge_llvm::{Builder, Diagnostic, Function, Location, Value};

/// Covers every scalar type. A task's larger variables have maps that keep it from being tried.
const ALIGNMENT: u32 = 64;

struct Task {
    allocation: Value,
    submission: Value,
    bytes: u64,
    shared_bytes: u64,
}

/// `offer` is the launch's, in the body of a task.
pub fn try_first(offer: Value) {
    let body = offer.function();
    let entries = body.value().users().into_iter().filter(|user| user.is_call()).map(Value::function);
    let allocations = entries.flat_map(|entry| entry.value().users());
    if only_launches(body) {
        allocations.filter_map(Task::read).collect::<Vec<_>>().into_iter().for_each(Task::draft);
    }
}

/// A task that is refused runs again, so it must have done nothing else. clang calls a thunk for its private variables.
fn only_launches(body: Function) -> bool {
    let is_expected = |callee: Function| {
        let name = callee.name();
        let is_clangs = [host::LAUNCH.name, host::THREAD_NUMBER].contains(&name.as_str());
        callee.is_intrinsic() || runtime::is_own(callee) || is_clangs || name.starts_with(REGION_PREFIX)
    };
    let (direct, indirect): (Vec<_>, Vec<_>) =
        body.calls().into_iter().partition(|call| call.callee().is_some());
    let is_thunk = |call: &Value| call.ty().is_void();
    indirect.len() <= 1
        && indirect.iter().all(is_thunk)
        && direct.into_iter().filter_map(Value::callee).all(is_expected)
}

fn calls(call: Value, function: &host::Function) -> bool {
    call.callee().is_some_and(|callee| callee.name() == function.name)
        && call.signature().eq(function.signature.chars())
}

impl Task {
    fn read(allocation: Value) -> Option<Task> {
        let arguments = calls(allocation, &ALLOCATE_TARGET_TASK).then(|| allocation.arguments())?;
        let [flags, bytes, shared_bytes] = [2, 3, 4].map(|index| arguments[index].as_int());
        let submits =
            |user: &Value| calls(*user, &SUBMIT_TASK) || calls(*user, &SUBMIT_TASK_WITH_DEPENDENCES);
        let users: Vec<Value> = allocation.users().into_iter().filter(|user| user.is_call()).collect();
        let [submission] = users[..] else { return None };
        // Any other flag asks for destructors, or for more from libomp.
        (flags? == TIED_TASK && submits(&submission)).then_some(Task {
            allocation,
            submission,
            bytes: bytes? as u64,
            shared_bytes: shared_bytes? as u64,
        })
    }

    fn draft(self) {
        let Task { allocation, submission, bytes, shared_bytes } = self;
        let (b, byte) = (Builder::after(allocation), allocation.module().int(8));
        let [draft, shared] = [bytes, shared_bytes].map(|bytes| b.local(byte.array(bytes), ALIGNMENT));
        b.store(shared, draft);
        allocation.replace_uses(draft);

        let b = Builder::before(submission);
        let has_dependences = b.i32(calls(submission, &SUBMIT_TASK_WITH_DEPENDENCES).into());
        let [place, thread, entry] = [0, 1, 5].map(|index| allocation.operand(index));
        let has_run = runtime::call(&b, &TRY_TASK, &[place, thread, entry, draft, has_dependences]);
        allocation.set_tag(runtime::FALLBACK, true);
        b.if_then(b.is_zero(has_run), |b| {
            let task = b.copy(allocation);
            runtime::call(b, &COPY_TASK, &[task, draft, b.i64(bytes), b.i64(shared_bytes)]);
            b.copy(submission).replace_operand(draft, task);
        });
        let text = "a short launch of this nowait region is queued at once, with no helper thread, if it copies nothing";
        submission.function().diagnose(Diagnostic::Made, Location::of(submission), "OF703", text);
        drop(b);
        submission.erase();
        allocation.erase();
    }
}
