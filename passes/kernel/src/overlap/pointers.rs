//! Gives a kernel a second version for launches whose arrays lie apart, or start on a multiple of 16 bytes.
//!
//! ```text
//! for (k…) c[i] += a[k] * b[k];     =>     if (arrays lie apart) { t = c[i]; for (k…) t += a[k] * b[k]; c[i] = t; }
//!                                          else as before
//! ```
//!
//! The kernel tests alignment itself. Only the host knows allocations; see [`ompforge_abi::queueing`].
//! Each fact is tried on a copy, and asked for only if it saves an access or lets a load start earlier.

use super::early_loads;
use super::shapes::loops;
use ompforge_abi::queueing::SEPARATE_BIT;
use ompforge_llvm::{Aliases, Diagnostic, Function, Location, Op, Value};
use ompforge_openmp::{Kernel, origins};
use ompforge_plan::Card;

const WIDEST_ACCESS: u32 = 16;
const USE_FACTS: &str =
    "early-cse<memssa>,loop-mssa(licm),gvn,dse,loop-mssa(licm),infer-alignment,load-store-vectorizer,dce";

/// What a version counts on, as parameters' numbers.
#[derive(Clone, Default)]
struct Facts {
    separate: Vec<usize>,
    aligned: Vec<usize>,
}

/// Returns the parameters whose memory the new version takes to lie apart.
pub fn add_version_for_pointers(kernel: &Kernel, card: &Card) -> Vec<Value> {
    let (function, parameters) = (kernel.function, kernel.function.parameters());
    let stack: Option<u64> = function.with_op(Op::Alloca).into_iter().map(Value::allocated_bytes).sum();
    let is_small = function.instructions().len() <= card.teams.most_duplicated_instructions
        && stack.is_some_and(|bytes| bytes <= card.memory.duplicated_stack_bytes);
    let region = kernel.region_parameters();
    let weighed = if is_small { weighed_accesses(function) } else { Vec::new() };
    // A reduction's variable is only read and written once, and may share a mailbox with others.
    let is_busy = |parameter: Value| weight_of(parameter, &weighed) > 2;
    let used: Vec<usize> = (0..parameters.len())
        .filter(|&each| region.contains(&parameters[each]) && is_busy(parameters[each]))
        .collect();
    if used.is_empty() {
        return Vec::new();
    }

    let cost_with = |facts: &Facts| {
        let (copy, costs) = specialize(function, facts, card);
        copy.erase();
        costs
    };
    let plain = cost_with(&Facts::default());
    let apart = Facts { separate: used.clone(), aligned: Vec::new() };
    let before = if used.len() > 1 { cost_with(&apart) } else { plain.clone() };
    let gains = before.total() < plain.total() || before.early_loads > plain.early_loads;
    let (mut facts, before) = if gains { (apart, before) } else { (Facts::default(), plain) };
    let wide = cost_with(&Facts { aligned: used.clone(), ..facts.clone() });
    facts.aligned = used.into_iter().filter(|&each| wide.accesses[each] < before.accesses[each]).collect();
    if facts.separate.is_empty() && facts.aligned.is_empty() {
        return Vec::new();
    }
    put_first(kernel, specialize(function, &facts, card).0, &facts);
    report(function, &facts);
    facts.separate.into_iter().map(|each| parameters[each]).collect()
}

#[derive(Clone)]
struct Costs {
    /// Through each parameter.
    accesses: Vec<u64>,
    early_loads: usize,
}

impl Costs {
    fn total(&self) -> u64 {
        self.accesses.iter().sum()
    }
}

fn specialize(kernel: Function, facts: &Facts, card: &Card) -> (Function, Costs) {
    let copy = kernel.duplicate();
    let (parameters, accesses) = (copy.parameters(), weighed_accesses(copy));
    let through = |&number: &usize| {
        accesses
            .iter()
            .filter(|each| each.parameter == parameters[number])
            .map(|each| each.instruction)
            .collect()
    };
    Aliases::separate(&facts.separate.iter().map(through).collect::<Vec<_>>());
    facts.aligned.iter().for_each(|&number| copy.align_parameter(number, WIDEST_ACCESS));
    copy.run_passes(USE_FACTS);
    let (early_loads, accesses) = (early_loads::move_up_in_all_loops(copy, card), weighed_accesses(copy));
    (
        copy,
        Costs { accesses: parameters.iter().map(|&each| weight_of(each, &accesses)).collect(), early_loads },
    )
}

/// A plain load or store through one parameter.
struct Access {
    instruction: Value,
    parameter: Value,
    /// It grows with the loops around it.
    weight: u64,
}

fn weight_of(parameter: Value, accesses: &[Access]) -> u64 {
    accesses.iter().filter(|each| each.parameter == parameter).map(|each| each.weight).sum()
}

fn weighed_accesses(function: Function) -> Vec<Access> {
    let loops = loops(function);
    let weigh = |access: Value| {
        let [origin] = origins(access.address()?)[..] else { return None };
        let depth = loops.iter().filter(|it| it.defines(access)).count().min(8);
        origin.is_argument().then_some(Access {
            instruction: access,
            parameter: origin,
            weight: 1 << (3 * depth),
        })
    };
    let is_plain = |each: &Value| matches!(each.op(), Some(Op::Load | Op::Store)) && !each.is_ordered();
    function.instructions_where(is_plain).into_iter().filter_map(weigh).collect()
}

/// Makes the kernel run `version`, which is erased, whenever the facts hold.
fn put_first(kernel: &Kernel, version: Function, facts: &Facts) {
    let (b, record) = (kernel.function.prologue(), kernel.record_parameter());
    let (mut arguments, wide) = (kernel.function.parameters(), b.module().int(64));
    let low_bits =
        facts.aligned.iter().fold(b.i64(0), |bits, &each| b.or(bits, b.convert(arguments[each], wide)));
    let mut holds = b.is_zero(b.and(low_bits, b.i64((WIDEST_ACCESS - 1).into())));
    if !facts.separate.is_empty() {
        let users = record.users();
        let bits = b.convert(record, wide);
        // LLVM 22's back end crashes on `llvm.ptrmask`.
        let plain = b.offset(record, b.negate(b.and(bits, b.i64(SEPARATE_BIT))));
        users.into_iter().for_each(|user| user.replace_operand(record, plain));
        arguments.iter_mut().filter(|each| **each == record).for_each(|each| *each = plain);
        // An address has both of the lowest bits clear, and what stands for no record has both set.
        holds =
            b.and(holds, b.not(b.is_zero(b.and(b.xor(bits, b.lshr(bits, b.i64(1))), b.i64(SEPARATE_BIT)))));
    }
    b.return_from(holds, version, &arguments);
}

fn report(kernel: Function, facts: &Facts) {
    let gains = [
        (!facts.separate.is_empty())
            .then_some("fewer or earlier loads, if its arrays lie in different allocations"),
        (!facts.aligned.is_empty())
            .then_some("wide loads or stores, if its arrays start on multiples of 16 bytes"),
    ];
    let text =
        format!("a second version has {}", gains.into_iter().flatten().collect::<Vec<_>>().join(", and "));
    kernel.diagnose(Diagnostic::Made, Location::of(kernel.value()), "OF151", &text);
}
