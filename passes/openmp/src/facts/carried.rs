//! What a thread, or a team, takes from one of its iterations to the next.

use super::census::Census;
use super::regroup::plain_updates;
use crate::{Body, Effects, Library, Model, is_team_object, runtime};
use ompforge_abi::{LoopCall, Lowering};
use ompforge_llvm::{Block, Op, Uses, Value, reachable};
use ompforge_plan::facts::{Among, Carried};
use std::collections::HashMap;

/// The memory that is a thread's own, or a team's, indexed by the blocks that touch it.
pub struct Carriers {
    /// Memory that is taken before a loop may be its taker's own, as a local is.
    takers: Census,
    objects: Vec<Object>,
    touches: HashMap<Block, Vec<(usize, Touch)>>,
    /// How many objects carry something through a loop that never touches them.
    leaking: usize,
    partial: usize,
}

#[derive(Clone, Copy)]
enum Object {
    Local {
        changes: usize,
        leaks: bool,
    },
    /// A reduction's private copy. `None` unless the program only updates it.
    Copy {
        updates: Option<usize>,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Touch {
    Change,
    /// A local's life starts or ends, or a copy is reduced.
    Boundary,
}

/// How a loop touches one object.
#[derive(Clone, Copy, Default)]
struct Inside {
    changes: usize,
    has_boundary: bool,
}

impl Object {
    fn carried(self, inside: Inside) -> Carried {
        match self {
            Object::Copy { updates } if inside.has_boundary || updates == Some(inside.changes) => {
                Carried::Nothing
            }
            Object::Copy { .. } => Carried::PartialResults,
            Object::Local { leaks: false, .. } if inside.changes == 0 => Carried::Nothing,
            Object::Local { changes, .. } if inside.changes < changes => Carried::State,
            Object::Local { .. } if inside.has_boundary => Carried::Nothing,
            Object::Local { .. } => Carried::Leftovers,
        }
    }
}

impl Carriers {
    pub fn of(model: &Model, among: Among) -> Carriers {
        let draft = model.draft;
        let scope = match among {
            Among::Teams => draft.function.blocks(),
            Among::Threads => model.regions.parallel_blocks().collect(),
        };
        let takes_memory = |each: &Value| {
            !runtime::needs_state(*each)
                && draft
                    .program
                    .effects(*each)
                    .intersects(Effects::SCARCE | Effects::WATCHES | Effects::OBSERVES)
        };
        let takers = Census::of(scope.into_iter().flat_map(Block::instructions).filter(takes_memory));
        let mut carriers =
            Carriers { takers, objects: Vec::new(), touches: HashMap::new(), leaking: 0, partial: 0 };

        let is_own = |object: &Value| among == Among::Teams || !is_team_object(*object);
        let mut locals: HashMap<Value, bool> =
            draft.function.with_op(Op::Alloca).into_iter().filter(is_own).map(|each| (each, false)).collect();
        for reduction in &model.reductions {
            for (item, stores) in reduction.items.iter().zip(plain_updates(reduction)) {
                let Some(is_copy) = locals.get_mut(&item.object) else { continue };
                *is_copy = true;
                // flang has the team's copy on each thread's stack, where no iteration touches it.
                if among == Among::Threads && reduction.across_teams {
                    continue;
                }
                let copy = Object::Copy { updates: stores.as_ref().map(Vec::len) };
                carriers.add(copy, &stores.unwrap_or_default(), &[reduction.call]);
            }
        }
        locals.into_iter().filter(|&(_, is_copy)| !is_copy).for_each(|(local, _)| carriers.add_local(local));
        carriers
    }

    fn add_local(&mut self, local: Value) {
        let uses = Uses::of(local);
        let fills_in_bounds = |call: &Value| {
            matches!(
                runtime::lowering(*call),
                Some(Lowering::Loop(LoopCall::Static { .. } | LoopCall::DispatchNext))
            )
        };
        if !uses.calls.iter().any(fills_in_bounds) {
            let may_keep = |call: &Value| runtime::lowering(*call).is_none() && Library::of(*call).is_none();
            let leaks = !uses.escapes.is_empty() || uses.calls.iter().any(may_keep);
            let changes = [uses.writes, uses.calls, uses.escapes].concat();
            self.add(Object::Local { changes: changes.len(), leaks }, &changes, &uses.lifetime_markers);
        }
    }

    fn add(&mut self, object: Object, changes: &[Value], boundaries: &[Value]) {
        for (instructions, touch) in [(changes, Touch::Change), (boundaries, Touch::Boundary)] {
            for each in instructions {
                self.touches.entry(each.block()).or_default().push((self.objects.len(), touch));
            }
        }
        let untouched = object.carried(Inside::default());
        self.leaking += usize::from(untouched == Carried::State);
        self.partial += usize::from(untouched == Carried::PartialResults);
        self.objects.push(object);
    }

    /// Through these loops together.
    pub fn through(&self, loops: &[&Body]) -> Carried {
        let blocks = reachable(loops.iter().flat_map(|each| &each.shape.blocks).copied(), |_| None);
        let mut touched: HashMap<usize, Inside> = HashMap::new();
        for &(object, touch) in blocks.iter().filter_map(|block| self.touches.get(block)).flatten() {
            let inside = touched.entry(object).or_default();
            inside.changes += usize::from(touch == Touch::Change);
            inside.has_boundary |= touch == Touch::Boundary;
        }
        let is_any_untouched = |carried: Carried, all: usize| {
            touched
                .keys()
                .filter(|&&object| self.objects[object].carried(Inside::default()) == carried)
                .count()
                < all
        };
        let elsewhere = if !self.takers.are_all_in(&blocks) || is_any_untouched(Carried::State, self.leaking)
        {
            Carried::State
        } else if is_any_untouched(Carried::PartialResults, self.partial) {
            Carried::PartialResults
        } else {
            Carried::Nothing
        };
        (touched.iter().map(|(&object, &inside)| self.objects[object].carried(inside)))
            .chain(loops.iter().map(|each| in_registers(each)))
            .fold(elsewhere, Carried::max)
    }
}

fn in_registers(body: &Body) -> Carried {
    let shapes = || std::iter::once(&body.shape).chain(&body.chunk_loop);
    // A value enters the loop over chunks first, if there is one.
    let at_start = |phi: Value| {
        shapes().fold(phi, |value, shape| match value.has_op(Op::Phi) && value.block() == shape.header {
            true => value.incoming_from(shape.entering).expect("a header phi"),
            false => value,
        })
    };
    let phis = shapes().flat_map(|shape| shape.header.phis()).filter(|&phi| phi != body.counter);
    phis.map(|phi| if at_start(phi).is_undefined() { Carried::Leftovers } else { Carried::State })
        .fold(Carried::Nothing, Carried::max)
}
