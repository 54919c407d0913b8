//! The function that stands for a taskloop once the runtime's calls are gone.
//!
//! It runs tasks `first`, `first + step` and so on. As emitted it runs them all, and a draft may hand each thread its part.

use ompforge_llvm::{Builder, Function, Value};

const PART: &str = "ompforge-taskloop";
/// Its value is the reason why one thread must run all the tasks, or empty.
const RUNNER: &str = "ompforge-taskloop-runner";

/// A call of one.
#[derive(Clone, Copy)]
pub struct TaskRunner {
    pub call: Value,
}

/// One item of the loop's `reduction` clause.
#[derive(Clone, Copy)]
pub struct TaskItem {
    /// What the tasks update.
    pub address: Value,
    pub bytes: Value,
    pub initializer: Value,
    pub combiner: Value,
}

impl TaskRunner {
    /// The descriptor, the number in a `grainsize` or `num_tasks` clause, `first` and `step`.
    const FIXED_ARGUMENTS: usize = 4;
    const ITEM_ARGUMENTS: usize = 4;

    /// Calls a new declaration.
    pub fn declare(
        b: &Builder,
        descriptor: Value,
        grain: Value,
        items: &[TaskItem],
        obstacle: &str,
    ) -> TaskRunner {
        let items = items.iter().flat_map(|each| [each.address, each.bytes, each.initializer, each.combiner]);
        let arguments: Vec<Value> =
            [descriptor, grain, b.i64(0), b.i64(1)].into_iter().chain(items).collect();
        let types: Vec<_> = arguments.iter().map(|each| each.ty()).collect();
        let function = b.position().function().helper("taskloop", b.module().void().function(&types));
        function.set_attribute(RUNNER, obstacle);
        TaskRunner::note_part(function);
        TaskRunner { call: b.call(function, &arguments) }
    }

    /// The descriptor, the clause's number, `first` and `step`; and the items' addresses.
    pub fn parameters(function: Function) -> ([Value; 4], Vec<Value>) {
        let all = function.parameters();
        let addresses = all[Self::FIXED_ARGUMENTS..].iter().step_by(Self::ITEM_ARGUMENTS);
        (std::array::from_fn(|index| all[index]), addresses.copied().collect())
    }

    pub fn of(call: Value) -> Option<TaskRunner> {
        call.callee()?.attribute(RUNNER).map(|_| TaskRunner { call })
    }

    /// For a function that a runner calls with a descriptor.
    pub fn note_part(function: Function) {
        function.set_attribute(PART, "");
    }

    pub(crate) fn is_part(function: Function) -> bool {
        function.attribute(PART).is_some()
    }

    /// What in the construct itself keeps its tasks in one thread.
    pub(crate) fn obstacle(self) -> Option<String> {
        self.call.callee()?.attribute(RUNNER).filter(|text| !text.is_empty())
    }

    pub(crate) fn items(self) -> Vec<TaskItem> {
        let item = |each: &[Value]| TaskItem {
            address: each[0],
            bytes: each[1],
            initializer: each[2],
            combiner: each[3],
        };
        self.call.arguments()[Self::FIXED_ARGUMENTS..].chunks(Self::ITEM_ARGUMENTS).map(item).collect()
    }

    /// `copies` take the place of the items' addresses.
    pub(crate) fn deal(self, first: Value, step: Value, copies: &[Value]) {
        self.call.set_operand(2, first);
        self.call.set_operand(3, step);
        for (index, &copy) in copies.iter().enumerate() {
            self.call.set_operand(Self::FIXED_ARGUMENTS + index * Self::ITEM_ARGUMENTS, copy);
        }
    }
}
