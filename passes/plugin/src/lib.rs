//! The plugin's entry point: which passes run under which name, and where in LLVM's pipelines.

#![deny(unsafe_code)]

mod bisect;
mod fp_strict;
mod name_hashes;
mod runner;
mod shelter;
mod stage;
mod steps;

use ompforge_abi::symbol::REGION_PREFIX;
use ompforge_llvm::plugin::{PassBuilder, PipelineParsing, Plugin, add_pass, fail};
use ompforge_llvm::{gate, watch};
use ompforge_options::{ENVIRONMENT_VARIABLE, Options, Pass};
use runner::Run;
use stage::Stage;
use steps::STEPS;

struct Ompforge;

ompforge_llvm::export_plugin!(Ompforge);

impl Plugin for Ompforge {
    fn register(builder: &mut PassBuilder) {
        // The driver may load the plugin twice; the second logger is not needed.
        let _ = env_logger::try_init_from_env("OMPFORGE_LOG");
        builder.add_module_pipeline_parsing_callback(|element, passes| {
            if element == "lds-facts" {
                add_pass(passes, ompforge_lds::facts::print);
                return PipelineParsing::Parsed;
            }
            let Some((only, options)) = named_pass(element) else { return PipelineParsing::NotParsed };
            add_pass(passes, move |module| {
                Run::new(module, Stage::Named, only, options.clone()).through(STEPS)
            });
            PipelineParsing::Parsed
        });
        shelter::watch_pipeline();
        if options("").enabled(Pass::Loops) {
            // A GPU vectorizes no loop, and a region's host version hardly runs. The vectorizer has had its turn by then.
            watch::drop_loop_hints_before(
                "WarnMissedTransformationsPass",
                REGION_PREFIX,
                "llvm.loop.vectorize.enable",
            );
        }
        builder.add_pipeline_start_ep_callback(|passes, _| add_pass(passes, at(Stage::CompileStart)));
        builder.add_optimizer_last_ep_callback(|passes, _| add_pass(passes, at(Stage::CompileEnd)));
        builder.add_full_lto_early_ep_callback(|passes, _| add_pass(passes, at(Stage::LinkStart)));
        builder.add_full_lto_last_ep_callback(|passes, _| add_pass(passes, at(Stage::LinkEnd)));
        if options("").enabled(Pass::Lds) {
            builder.add_full_lto_last_ep_callback(|_, _| ompforge_lds::replace_stock_lowering());
        }
    }
}

fn at(stage: Stage) -> impl Fn(ompforge_llvm::Module) -> bool {
    let options = options("");
    move |module| {
        bisect::around(module, stage, &options, |options| {
            Run::new(module, stage, None, options).through(STEPS)
        })
    }
}

/// Reads `NAME` or `NAME<params>` from opt's pipeline. Other names belong to LLVM.
fn named_pass(element: &str) -> Option<(Option<Pass>, Options)> {
    let parts = element.strip_suffix('>').and_then(|text| text.split_once('<'));
    let (name, parameters) = parts.unwrap_or((element, ""));
    let only = if name == "ompforge" { None } else { Some(name.parse().ok()?) };
    Some((only, options(parameters)))
}

fn options(parameters: &str) -> Options {
    let inherited = std::env::var(ENVIRONMENT_VARIABLE).unwrap_or_default();
    let parsed = format!("{inherited};{parameters}").parse();
    let mut options: Options = parsed.unwrap_or_else(|error| fail(&format!("{error}")));
    options.disabled.extend(gate::llvm_keeps_kernels_generic().then_some(Pass::Spmd));
    options
}
