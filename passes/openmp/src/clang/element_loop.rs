//! The loops in which clang initializes or combines a reduction array, one element at a time.

use ompforge_llvm::{Dominators, Function, IntPredicate, Loop, Op, Value};

#[derive(Clone)]
pub struct ElementLoop {
    pub shape: Loop,
    /// The pointer that the loop writes through.
    pub target: Value,
    /// The pointer that it reads a second array through.
    pub source: Option<Value>,
}

impl ElementLoop {
    pub fn all(function: Function, dominators: &Dominators) -> Vec<ElementLoop> {
        function
            .blocks()
            .into_iter()
            .filter_map(|block| ElementLoop::at(Loop::at(block, dominators)?))
            .collect()
    }

    fn at(shape: Loop) -> Option<ElementLoop> {
        let pointers = shape.header.phis();
        let advanced = |pointer: Value| {
            let next = pointer.incoming_from(shape.latch)?;
            let steps = next.has_op(Op::GetElementPtr) && next.operands().len() == 2;
            (steps && next.operand(0) == pointer && next.operand(1).as_int() == Some(1)).then_some(next)
        };
        let done = shape
            .latch
            .terminator()
            .condition()
            .filter(|test| test.int_predicate() == Some(IntPredicate::EQ))?;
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
        next.module().size_of(next.stepped_type())
    }

    /// Makes control skip the loop, whose blocks stay until unreachable ones are removed.
    /// Returns the jump that takes its place.
    pub fn skip(&self) -> Value {
        let (latch, exit) = self.shape.exits()[0];
        let after = latch.split_edge(exit);
        let header = self.shape.header;
        let entering =
            header.predecessors().into_iter().find(|&from| !self.shape.contains(from)).expect("a way in");
        let before = entering.split_edge(header);
        before.redirect(header, after);
        before.terminator()
    }
}
