//! Calls that stand, in a draft, for what is decided last: which hardware threads form a team,
//! and where its memory lies. No marker outlives its draft.

use ompforge_gpu::depends_on_geometry;
use ompforge_llvm::{Builder, Expression, Function, Value};

pub(crate) const PREFIX: &str = "ompforge.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Marker {
    /// This thread's number in its team.
    Thread,
    /// The number of threads in a team.
    Size,
    Team,
    Teams,
    /// The address of a slot of team memory. Takes its number and its size.
    Memory,
    /// Waits for every thread of the team.
    Barrier,
    /// Ends the block before a parallel region. Takes its width; tells whether this thread takes part.
    Enter,
    /// Starts the block after a parallel region.
    Leave,
    /// Keeps LLVM from turning an object that threads share into registers.
    Pin,
    /// Takes a condition under which small teams suit the kernel.
    PreferSmallTeams,
    /// Takes the number of threads beyond which a team has no use for any, or zero.
    MostThreads,
    /// Precedes a loop that the draft has built. Takes who shares it and its last iteration; gives its length.
    Trips,
    /// Whether other blocks fill and fold a private array. See [`crate::Chore`].
    Helped,
}

use Marker::*;

impl Marker {
    const ALL: [Marker; 13] = [
        Thread,
        Size,
        Team,
        Teams,
        Memory,
        Barrier,
        Enter,
        Leave,
        Pin,
        PreferSmallTeams,
        MostThreads,
        Trips,
        Helped,
    ];

    fn name(self) -> &'static str {
        [
            "thread", "size", "team", "teams", "memory", "barrier", "enter", "leave", "pin", "prefer",
            "most", "trips", "helped",
        ][self as usize]
    }

    pub fn of(value: Value) -> Option<Marker> {
        let name = value.callee()?.name();
        let name = name.strip_prefix(PREFIX)?;
        Marker::ALL.into_iter().find(|marker| marker.name() == name)
    }

    pub fn is(self, value: Value) -> bool {
        Marker::of(value) == Some(self)
    }

    pub fn all_in(function: Function) -> Vec<(Value, Marker)> {
        function.calls().into_iter().filter_map(|call| Some((call, Marker::of(call)?))).collect()
    }

    /// In no particular order, which is quicker to find than [`Marker::all_in`].
    pub fn calls_in(self, function: Function) -> Vec<Value> {
        let declaration = function.module().function(&format!("{PREFIX}{}", self.name()));
        declaration.map_or_else(Vec::new, |callee| function.calls_of(callee))
    }

    /// For a marker that a draft has at most once.
    pub fn only_in(self, function: Function) -> Option<Value> {
        self.calls_in(function).pop()
    }

    pub fn erase_all(function: Function) {
        Marker::ALL.into_iter().flat_map(|marker| marker.calls_in(function)).for_each(Value::erase);
    }

    pub fn get(self, b: &Builder) -> Value {
        self.call(b, &[])
    }

    pub fn call(self, b: &Builder, arguments: &[Value]) -> Value {
        const PURE: &[&str] = &["memory", "nounwind", "willreturn", "speculatable"];
        const FIXED: &[&str] = &["convergent", "noduplicate", "nomerge", "nounwind"];
        let module = b.module();
        let (result, flags) = match self {
            Thread | Size | Team | Teams => (module.int(32), PURE),
            Memory => (module.pointer(0), PURE),
            Helped => (module.int(1), PURE),
            Trips => (module.int(64), FIXED),
            Enter => (module.int(1), FIXED),
            Barrier | Leave | Pin | PreferSmallTeams | MostThreads => (module.void(), FIXED),
        };
        let ty = result.function(&arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>());
        b.call(module.declare(&format!("{PREFIX}{}", self.name()), ty, flags), arguments)
    }

    /// Makes what `body` builds a parallel region of the whole team.
    pub fn region(b: &Builder, body: impl FnOnce(&Builder)) {
        Enter.call(b, &[Size.get(b)]);
        b.position().split_before();
        body(b);
        Leave.get(b).split_before();
    }
}

/// An expression that is the same in every thread and team, and does not depend on their numbers.
pub fn of_arguments_alone(value: Value) -> Option<Expression> {
    let is_plain =
        |step: &Value| Marker::of(*step).is_none() && !(step.is_call() && depends_on_geometry(*step));
    Expression::of_arguments(value).filter(|each| each.steps().iter().all(is_plain))
}
