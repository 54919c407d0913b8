//! Gives variables one address in all their kernels.
//!
//! A variable is *settled* once its address is final, and *loose* before. Each kernel keeps a packing
//! of its loose variables as proof that they still fit its budget. A *group* is the variables that
//! exactly the same kernels reach.

use crate::pack::pack;
use crate::space::Space;
use crate::{Address, Frame, Kernel, Variable};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// Roughly the placements tried in one search. Past it, loose variables stay where they are packed.
const EFFORT_LIMIT: usize = 10_000_000;
/// How many kernels propose their own addresses for a group.
const PROPOSERS: usize = 4;

pub fn frames(variables: &[Variable], kernels: &[Kernel]) -> Vec<Frame> {
    let alone = Layout::each_kernel_alone(variables, kernels);
    let mut groups = groups(variables, kernels);
    let mut search = |rank: &dyn Fn(&Group) -> (u64, u64)| {
        groups.sort_by_key(|group| Reverse((group.required, rank(group))));
        let mut layout = alone.clone();
        groups.iter().for_each(|group| layout.share(group));
        layout.frames(kernels)
    };
    let alignment =
        |group: &Group| group.members.iter().map(|&each| variables[each].alignment).fold(1, u64::max);
    let widest_first = search(&|group| (group.kernels.len() as u64, alignment(group)));
    if scattered(kernels, &widest_first) == 0 {
        return widest_first;
    }
    let aligned_first = search(&|group| (alignment(group), group.kernels.len() as u64));
    let cost =
        |frames: &Vec<Frame>| (frames.iter().map(|each| each.bytes).sum::<u64>(), scattered(kernels, frames));
    std::cmp::min_by_key(widest_first, aligned_first, cost)
}

/// The number of variables with more than one address.
fn scattered(kernels: &[Kernel], frames: &[Frame]) -> usize {
    let (mut first, mut moved) = (BTreeMap::new(), BTreeSet::new());
    for (kernel, frame) in kernels.iter().zip(frames) {
        for (variable, address) in kernel.variables.iter().zip(&frame.addresses) {
            if *first.entry(variable).or_insert(address) != address {
                moved.insert(variable);
            }
        }
    }
    moved.len()
}

struct Group {
    kernels: Vec<usize>,
    members: Vec<usize>,
    required: bool,
}

fn groups(variables: &[Variable], kernels: &[Kernel]) -> Vec<Group> {
    let mut reached_by = vec![Vec::new(); variables.len()];
    for (index, kernel) in kernels.iter().enumerate() {
        kernel.variables.iter().for_each(|&variable| reached_by[variable].push(index));
    }
    let mut members: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (variable, kernels) in reached_by.into_iter().enumerate() {
        let address = variables[variable].address;
        if kernels.len() > 1 && !matches!(address, Address::Pinned(_)) {
            members.entry((kernels, address == Address::Common)).or_default().push(variable);
        }
    }
    members.into_iter().map(|((kernels, required), members)| Group { kernels, members, required }).collect()
}

#[derive(Clone)]
struct Draft {
    /// What the reservation and the settled variables leave.
    space: Space,
    /// Variables in rising order, with their addresses.
    loose: Vec<(usize, u64)>,
    budget: u64,
}

impl Draft {
    fn address(&self, variable: usize) -> Option<u64> {
        self.loose.binary_search_by_key(&variable, |&(each, _)| each).ok().map(|found| self.loose[found].1)
    }
}

#[derive(Clone)]
struct Layout<'a> {
    variables: &'a [Variable],
    settled: Vec<Option<u64>>,
    drafts: Vec<Draft>,
    effort: usize,
}

impl<'a> Layout<'a> {
    fn each_kernel_alone(variables: &'a [Variable], kernels: &[Kernel]) -> Self {
        let pin = |variable: &Variable| match variable.address {
            Address::Pinned(address) => Some(address),
            _ => None,
        };
        let mut layout =
            Layout { variables, settled: variables.iter().map(pin).collect(), drafts: vec![], effort: 0 };
        for kernel in kernels {
            let mut draft = Draft { space: Space::above(kernel.reserved), loose: vec![], budget: 0 };
            for &variable in &kernel.variables {
                match layout.settled[variable] {
                    Some(address) => draft.space.take(address, variables[variable].bytes),
                    None => draft.loose.push((variable, 0)),
                }
            }
            draft.loose.sort_unstable();
            draft.budget = frame_bytes(kernel, layout.repack(&mut draft));
            layout.drafts.push(draft);
        }
        Layout { effort: 0, ..layout }
    }

    /// Returns the top of the frame.
    fn repack(&mut self, draft: &mut Draft) -> u64 {
        let items: Vec<Variable> =
            draft.loose.iter().map(|&(variable, _)| self.variables[variable]).collect();
        let packing = pack(&draft.space, &items, draft.budget, &mut self.effort);
        draft.loose.iter_mut().zip(packing.addresses).for_each(|(loose, address)| loose.1 = address);
        packing.top
    }

    /// Settles the whole group, or else as many of its members as fit.
    fn share(&mut self, group: &Group) {
        if self.try_to_settle(&group.kernels, &group.members) {
            return;
        }
        let mut left = group.members.clone();
        if left.len() > 1 {
            left.sort_by_key(|&each| Reverse((self.variables[each].alignment, self.variables[each].bytes)));
            left.retain(|&each| !self.try_to_settle(&group.kernels, &[each]));
            left.sort_unstable();
        }
        if group.required && !left.is_empty() {
            let addresses = self.lowest(&self.common_space(&group.kernels), &left);
            self.settle(&group.kernels, &left, &addresses, true);
        }
    }

    fn try_to_settle(&mut self, kernels: &[usize], members: &[usize]) -> bool {
        self.effort < EFFORT_LIMIT
            && self.proposals(kernels, members).iter().any(|each| self.settle(kernels, members, each, false))
    }

    fn common_space(&self, kernels: &[usize]) -> Space {
        let mut space = Space::above(0);
        kernels.iter().for_each(|&kernel| space.intersect(&self.drafts[kernel].space));
        space
    }

    fn lowest(&mut self, space: &Space, members: &[usize]) -> Vec<u64> {
        let items: Vec<Variable> = members.iter().map(|&each| self.variables[each]).collect();
        pack(space, &items, 0, &mut self.effort).addresses
    }

    /// Addresses for the members that are free in all the kernels: the lowest, those that the
    /// smallest kernels use now, and the highest.
    fn proposals(&mut self, kernels: &[usize], members: &[usize]) -> Vec<Vec<u64>> {
        let space = self.common_space(kernels);
        let mut proposals = vec![self.lowest(&space, members)];
        let mut drafts: Vec<&Draft> = kernels.iter().map(|&kernel| &self.drafts[kernel]).collect();
        self.effort += drafts.iter().map(|draft| draft.space.gap_count()).sum::<usize>();
        drafts.sort_by_key(|draft| draft.budget);
        let current = |draft: &&Draft| members.iter().map(|&each| draft.address(each)).collect();
        let highest = match *members {
            [only] => space.highest_fit(self.variables[only], drafts[0].budget).map(|address| vec![address]),
            _ => None,
        };
        for addresses in drafts.iter().take(PROPOSERS).filter_map(current).chain(highest) {
            let is_free = |(&each, &at): (&usize, &u64)| space.is_free(at, self.variables[each].bytes);
            if members.iter().zip(&addresses).all(is_free) && !proposals.contains(&addresses) {
                proposals.push(addresses);
            }
        }
        proposals
    }

    /// Changes nothing and returns false if a kernel would outgrow its budget, unless it `may_grow`.
    fn settle(&mut self, kernels: &[usize], members: &[usize], addresses: &[u64], may_grow: bool) -> bool {
        let moves = || members.iter().copied().zip(addresses.iter().copied());
        let mut drafts = Vec::new();
        for &kernel in kernels {
            let mut draft = self.drafts[kernel].clone();
            self.effort += 1 + draft.loose.len() / 4;
            let in_place = moves().all(|(variable, address)| draft.address(variable) == Some(address));
            moves().for_each(|(variable, address)| draft.space.take(address, self.variables[variable].bytes));
            draft.loose.retain(|(variable, _)| members.binary_search(variable).is_err());
            if !in_place {
                let hopeless = !may_grow && draft.space.top() > draft.budget;
                let top = if hopeless { draft.space.top() } else { self.repack(&mut draft) };
                if top > draft.budget && !may_grow {
                    return false;
                }
                draft.budget = draft.budget.max(top);
            }
            drafts.push(draft);
        }
        kernels.iter().zip(drafts).for_each(|(&kernel, draft)| self.drafts[kernel] = draft);
        moves().for_each(|(variable, address)| self.settled[variable] = Some(address));
        true
    }

    fn frames(&self, kernels: &[Kernel]) -> Vec<Frame> {
        let frame = |(kernel, draft): (&Kernel, &Draft)| {
            let address =
                |&each: &usize| self.settled[each].or_else(|| draft.address(each)).expect("a place");
            let ends = draft.loose.iter().map(|&(each, address)| address + self.variables[each].bytes);
            let bytes = frame_bytes(kernel, ends.fold(draft.space.top(), u64::max));
            Frame { addresses: kernel.variables.iter().map(address).collect(), bytes }
        };
        kernels.iter().zip(&self.drafts).map(frame).collect()
    }
}

fn frame_bytes(kernel: &Kernel, top: u64) -> u64 {
    top.max(kernel.least_bytes).next_multiple_of(kernel.end_alignment)
}
