//! The loops in which clang initializes or combines a reduction array, one element at a time.

use ompforge_llvm::{Block, Builder, Dominators, Function, IntPredicate, Loop, Op, Type, Value};

#[derive(Clone)]
pub struct ElementLoop {
    pub shape: Loop,
    /// The pointer that the loop writes through.
    pub target: Value,
    /// The pointer that it reads a second array through.
    pub source: Option<Value>,
}

impl ElementLoop {
    /// On the back edge of one that [`ElementLoop::build`] has made.
    const OWN: &str = "ompforge.elements";

    /// Walks through arrays of so many `bytes`, which are not empty. `body` writes to the first.
    pub(crate) fn build<const N: usize>(
        b: &Builder,
        arrays: [Value; N],
        bytes: u64,
        element: Type,
        body: impl FnOnce(&Builder, [Value; N]),
    ) {
        let (end, step) = (b.offset(arrays[0], b.i64(bytes)), b.i64(b.module().size_of(element)));
        b.repeat(arrays, |b, places| {
            body(b, places);
            let next = places.map(|place| b.offset(place, step));
            (b.ne(next[0], end), next)
        });
        b.position().block().predecessors()[0].terminator().set_tag(ElementLoop::OWN, true);
    }

    pub fn all(function: Function, dominators: &Dominators) -> Vec<ElementLoop> {
        function
            .blocks()
            .into_iter()
            .filter_map(|block| ElementLoop::at(Loop::at(block, dominators)?))
            .collect()
    }

    fn at(shape: Loop) -> Option<ElementLoop> {
        let (pointers, is_own) = (shape.header.phis(), shape.latch.terminator().has_tag(ElementLoop::OWN));
        let advanced = |pointer: Value| {
            let next = pointer.incoming_from(shape.latch)?;
            let steps = next.has_op(Op::GetElementPtr) && next.operands().len() == 2;
            (steps && next.operand(0) == pointer && (is_own || next.operand(1).as_int() == Some(1)))
                .then_some(next)
        };
        let done = shape
            .latch
            .terminator()
            .condition()
            .filter(|test| is_own || test.int_predicate() == Some(IntPredicate::EQ))?;
        let target = pointers.iter().copied().find(|&pointer| advanced(pointer) == Some(done.operand(0)))?;
        let source = pointers.iter().copied().find(|&pointer| pointer != target);
        let self_contained =
            shape.instructions().iter().flat_map(|each| each.users()).all(|user| shape.defines(user));
        let simple = pointers.len() <= 2 && pointers.iter().all(|&pointer| advanced(pointer).is_some());
        let one_exit = matches!(shape.exits()[..], [(from, _)] if from == shape.latch);
        (simple && self_contained && one_exit).then_some(ElementLoop { shape, target, source })
    }

    /// Where one of the loop's pointers starts.
    pub fn start(&self, pointer: Value) -> Value {
        pointer.incoming_from(self.shape.entering).expect("a header phi")
    }

    /// The branch that enters the loop, or skips it for an empty array.
    pub fn entry_test(&self) -> Value {
        self.shape.entering.terminator()
    }

    pub fn element_bytes(&self) -> u64 {
        let next = self.target.incoming_from(self.shape.latch).expect("a header phi");
        next.module().size_of(next.stepped_type()) * next.operand(1).as_int().expect("a constant step") as u64
    }

    /// Makes control skip the loop, whose blocks stay until unreachable ones are removed.
    /// Returns the jump that takes its place.
    pub fn skip(&self) -> Value {
        let (before, after) = self.set_apart();
        before.redirect(self.shape.header, after);
        before.terminator()
    }

    pub fn skip_unless(&self, condition: Value) {
        let (before, after) = self.set_apart();
        before.skip_unless(condition, after);
    }

    /// New blocks on the way in and on the way out.
    fn set_apart(&self) -> (Block, Block) {
        let (latch, exit) = self.shape.exits()[0];
        let after = latch.split_edge(exit);
        let header = self.shape.header;
        let entering =
            header.predecessors().into_iter().find(|&from| !self.shape.contains(from)).expect("a way in");
        (entering.split_edge(header), after)
    }
}
