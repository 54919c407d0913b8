//! The table of stages: everything that the plugin does, in the order in which it does it.

use crate::runner::Role::{Always, Is, Serves};
use crate::runner::Side::{Both, Device, Host};
use crate::runner::{Role, Run, Side, Step};
use crate::stage::Stage::{self, *};
use crate::{bisect, fp_strict, name_hashes, shelter};
use ompforge_kernel::{self as kernel, Occasion};
use ompforge_llvm::CAPABILITIES;
use ompforge_options::Pass;
use {ompforge_host as host, ompforge_lds as lds};

const START: &[Stage] = &[Named, CompileStart];
const END: &[Stage] = &[Named, CompileEnd];
const KERNEL_PASSES: &[Pass] = &kernel::PASSES;

const fn step(stages: &'static [Stage], side: Side, role: Role, run: fn(&Run) -> bool) -> Step {
    Step { stages, side, role, run }
}

#[rustfmt::skip]
pub const STEPS: &[Step] = &[
    // Without these, clang's IR is invalid.
    step(START, Device, Always, |it| kernel::repair_combiners(it.module)),
    step(START, Device, Always, |it| CAPABILITIES.misplaces_source_lines && it.module.repair_locations()),
    step(START, Host, Always, |it| host::lower_strided_updates(it.module)),
    step(&[LinkStart], Both, Serves(&[Pass::Lds]), |it| lds::open_for_link(it.module)),

    // These come while named functions are not yet inlined.
    step(START, Both, Always, survey_arithmetic),
    step(&[Named, CompileStart, CompileEnd], Both, Is(&[Pass::FpStrict]), |it| fp_strict::run(it.module, &it.options)),

    step(&[Named], Device, Is(KERNEL_PASSES), |it| rewrite_kernels(it, Occasion::Alone)),
    step(&[CompileStart], Device, Is(KERNEL_PASSES), |it| rewrite_kernels(it, Occasion::Compile)),
    step(&[LinkStart], Device, Is(KERNEL_PASSES), |it| rewrite_kernels(it, Occasion::Link)),
    // Without this, what stays would be silently wrong.
    step(START, Device, Always, |it| kernel::reject_unsupported(it.module)),

    step(START, Host, Is(&[Pass::Loops]), |it| host::shape_launches(it.offload())),
    step(START, Host, Is(&[Pass::Reduce]), |it| host::use_mailboxes(it.offload())),
    step(START, Host, Always, |it| host::name_kernels_after_configurations(it.offload())),
    step(START, Host, Serves(KERNEL_PASSES), |it| host::install_runtime(it.offload())),
    step(START, Host, Always, |it| it.options.spin && host::always_spin(it.offload())),
    step(START, Host, Is(&[Pass::Queue]), |it| host::offer_launches(it.offload())),

    // These come when no pass will inline a call.
    step(END, Device, Is(&[Pass::Queue]), |it| kernel::prepare_for_queue(it.module)),
    step(&[Named, CompileEnd, LinkEnd], Device, Serves(KERNEL_PASSES), |it| kernel::finish(it.module, &it.options)),
    step(END, Host, Always, |it| host::insert_drains(it.module)),
    step(END, Host, Always, |it| host::link_runtime(it.module)),

    // These guard rewritten code against LLVM's later passes and the link.
    step(&[CompileStart], Device, Serves(KERNEL_PASSES), |it| shelter::choose(it.module, &kernel::waiting_for_link(it.module))),
    step(&[LinkStart], Device, Serves(KERNEL_PASSES), |it| shelter::choose(it.module, &[])),
    step(&[CompileStart], Device, Serves(KERNEL_PASSES), |it| kernel::make_twins(it.module)),
    step(&[CompileEnd], Device, Serves(KERNEL_PASSES), |it| kernel::merge_across_objects(it.module)),
    step(&[CompileEnd], Device, Serves(KERNEL_PASSES), |it| shelter::prepare_for_link(it.module)),
    step(&[CompileEnd], Device, Serves(KERNEL_PASSES), |it| name_hashes::keep_respelled_symbols(it.module)),

    // This comes when no pass will add a variable.
    step(&[Named, LinkEnd], Both, Is(&[Pass::Lds]), |it| lds::run(it.module)),
];

fn rewrite_kernels(it: &Run, occasion: Occasion) -> bool {
    let chosen = it.wanted(KERNEL_PASSES);
    kernel::run(it.module, occasion, &chosen, &it.options, |kernel| {
        bisect::options_for(kernel, &chosen, &it.options)
    })
}

fn survey_arithmetic(it: &Run) -> bool {
    if it.stage == CompileStart || it.only == Some(Pass::FpStrict) {
        fp_strict::survey(it.module, &it.options);
    }
    false
}
