//! Where a flattened draft's constructs are. It is read once, before any of them is rewritten.

use crate::clang::{is_enclosure, read_loops};
use crate::{Draft, Observer, Place, Reduction, Refusal, Region, Regions, Workshare, flang, runtime};
use ompforge_abi::{Construct, Lowering};
use ompforge_llvm::{Dominators, Value};

pub struct Model<'a> {
    pub draft: &'a Draft<'a>,
    pub regions: Regions,
    /// The outermost ones, other than that of a reduction across teams.
    pub program_regions: Vec<Region>,
    pub dominators: Dominators,
    pub loops: Vec<Workshare>,
    pub reductions: Vec<Reduction>,
    pub constructs: Vec<(Value, Construct, Place)>,
    pub observers: Vec<Observer>,
}

impl<'a> Model<'a> {
    pub fn read(draft: &'a Draft<'a>) -> Result<Model<'a>, Refusal> {
        let (regions, dominators) = (Regions::of(draft.function), Dominators::of(draft.function));
        let calls = runtime::calls_in(draft.function);
        let mut loops = read_loops(&calls, &regions, &dominators)?;
        flang::read_loops(draft.function, &regions, &dominators, &mut loops)?;
        let reductions = Reduction::all(&calls, &regions, &dominators)?;
        let constructs = calls.iter().filter_map(|&(call, lowering)| match lowering {
            Lowering::Construct(construct) => Some((call, construct, regions.place(call))),
            _ => None,
        });
        let outermost = regions.outermost.iter().map(|&(region, _)| region);
        Ok(Model {
            draft,
            program_regions: outermost.filter(|each| !is_enclosure(each.enter)).collect(),
            constructs: constructs.collect(),
            observers: Observer::all(draft.program, &regions),
            regions,
            dominators,
            loops,
            reductions,
        })
    }
}
