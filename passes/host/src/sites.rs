//! Offers each launch of a kernel that may be queued to the host runtime, before libomptarget gets it.

use crate::launch::Launch;
use crate::runtime::{self, LAUNCH, STOP_QUEUEING};
use ompforge_abi::host::SET_INFO_FLAG;
use ompforge_abi::queueing::Queueable;
use ompforge_abi::symbol::{ENVIRONMENT_SUFFIX, Origin, kernel_of_region_id};
use ompforge_llvm::{Builder, Diagnostic, Location, Module, Value};

/// Returns the offer.
pub fn offer(launch: &Launch, queueable: Queueable, overwrites: &str) -> Value {
    let spared =
        ompforge_abi::overwrites::parameters(overwrites).filter(|&each| launch.uploads(each)).count();
    let (b, call) = (Builder::before(launch.call), launch.call);
    // The kernel may have been renamed since the launch was read.
    let region = call.operand(4).name();
    let kernel = kernel_of_region_id(&region).expect("read before");
    let arguments = [
        vec![site(call.module(), kernel, queueable, if spared > 0 { overwrites } else { "" })],
        call.arguments(),
        vec![b.i32(launch.may_map_arrays.into())],
    ]
    .concat();
    let offer = runtime::call(&b, &LAUNCH, &arguments);
    call.set_tag(runtime::FALLBACK, true);
    let declined = |b: &Builder| [b.copy(call)];
    let [status] = b.if_else(b.is_zero(offer), declined, |b| [b.i32(0)]);
    let line = Origin::of(kernel).line.unwrap_or(0);
    let condition =
        if queueable.chases { " and nothing in the program can make pinned or managed memory" } else { "" };
    let text = format!("the region at line {line} is queued if it copies nothing back{condition}");
    call.function().diagnose(Diagnostic::Made, Location::of(call), "OF700", &text);
    let unwritten = (queueable.pointers & !queueable.written).count_ones();
    if unwritten > 0 && !queueable.chases {
        let text = format!(
            "the region at line {line} only reads {unwritten} of its variables, so it copies none of those back"
        );
        call.function().diagnose(Diagnostic::Made, Location::of(call), "OF704", &text);
    }
    if spared > 0 {
        let text = format!(
            "the region at line {line} overwrites {spared} of its arrays, and uploads none whose section its loops fill"
        );
        call.function().diagnose(Diagnostic::Made, Location::of(call), "OF707", &text);
    }
    drop(b);
    call.replace_and_erase(status);
    offer
}

/// The runtime's `struct site`.
fn site(module: Module, kernel: &str, queueable: Queueable, overwrites: &str) -> Value {
    let text = |text: String| {
        let constant = module.add_global("queue.text", module.string(&text), 0);
        constant.set_read_only();
        constant.value()
    };
    let origin = Origin::of(kernel);
    let (function, line) = (origin.signature(), origin.line.unwrap_or(0));
    let label = format!("the target region at line {line}, in {function} of {}", module.source_file());
    let Queueable { pointers, written, chases, brief_iterations } = queueable;
    let numbers =
        [pointers, written, queueable.mark(kernel).into(), chases.into(), brief_iterations.into(), 0];
    let texts = [label, format!("{kernel}{ENVIRONMENT_SUFFIX}"), overwrites.into()].map(text);
    let words = texts.map(|text| text.address_as(module.int(64))).into_iter();
    let words: Vec<Value> = words.chain(numbers.map(|number| module.int(64).constant(number))).collect();
    module.add_global("queue.site", module.int(64).array_constant(&words), 0).value()
}

/// A program that turns libomptarget's reports on expects one for each launch.
pub fn yield_to_reports(module: Module) {
    let setter = module.function(SET_INFO_FLAG).filter(|_| !runtime::is_called(module, &STOP_QUEUEING));
    let calls: Vec<Value> =
        setter.into_iter().flat_map(|setter| setter.value().users()).filter(|user| user.is_call()).collect();
    calls.iter().for_each(|&call| _ = runtime::call(&Builder::before(call), &STOP_QUEUEING, &[]));
}
