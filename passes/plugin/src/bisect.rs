//! The plugin's side of `ompforge bisect` and `ompforge extract`; see [`ompforge_options::probe`].
//!
//! LLVM's own `-opt-bisect-limit` counts host and device passes alike, and starts again in every process.
//! The gate here sits on the same hook, but only in device modules, and knows which unit it is in.

use crate::stage::Stage;
use ompforge_abi::symbol::{ENVIRONMENT_SUFFIX, Origin};
use ompforge_gpu::is_gpu_module;
use ompforge_llvm::plugin::fail;
use ompforge_llvm::{Function, Module, gate};
use ompforge_options::probe::{self, Plan};
use ompforge_options::{Options, Pass};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, process};

/// Told to the gate once this plugin's passes have run at a stage.
const END_OF_STAGE: &str = "";

/// Calls `run` with the options that a running bisection leaves, and saves what a probe asks for.
pub fn around(module: Module, stage: Stage, options: &Options, run: impl FnOnce(Options) -> bool) -> bool {
    let folder = env::var_os(probe::FOLDER_VARIABLE).filter(|_| is_gpu_module(module));
    let Some(folder) = folder.map(PathBuf::from) else { return run(options.clone()) };
    let Some(plan) = Plan::read(&folder) else {
        return capture(module, stage, &folder, || run(options.clone()));
    };
    if !module.has_gate() {
        let mut gate = written(Gate::new(module, Unit::of(module, stage), plan, folder));
        module.set_gate(move |pass, target| written(gate.decide(pass, target)));
    }
    let changed = run(permitted(module, "[module]", &Pass::ALL, options));
    module.ask_gate(END_OF_STAGE, "");
    changed
}

/// The options for one kernel, so that a bisection can name it as well as the pass.
pub fn options_for(kernel: Function, passes: &[Pass], options: &Options) -> Options {
    match env::var_os(probe::FOLDER_VARIABLE) {
        Some(_) if kernel.module().has_gate() => permitted(kernel.module(), &kernel.name(), passes, options),
        _ => options.clone(),
    }
}

fn permitted(module: Module, target: &str, passes: &[Pass], options: &Options) -> Options {
    // omp-fp-strict is part of what the user asks the program to mean, so it is no suspect.
    let suspects = passes.iter().filter(|&&pass| pass != Pass::FpStrict && options.enabled(pass));
    let mut options = options.clone();
    options.disabled.extend(suspects.filter(|pass| !module.ask_gate(pass.name(), target)));
    options
}

fn written<T>(result: io::Result<T>) -> T {
    result.unwrap_or_else(|error| fail(&format!("cannot write into ${}: {error}", probe::FOLDER_VARIABLE)))
}

fn capture(module: Module, stage: Stage, folder: &Path, run: impl FnOnce() -> bool) -> bool {
    let file = |ending: &str| folder.join(Unit::of(module, stage).key + ending);
    if matches!(stage, Stage::CompileEnd | Stage::LinkEnd) {
        let changed = run();
        written(fs::write(file(probe::OPTIMIZED), module.bitcode()));
        return changed;
    }
    // The driver may load the plugin twice, and the second visit sees its work.
    if !file(probe::UNOPTIMIZED).exists() {
        written(fs::write(file(probe::UNOPTIMIZED), module.bitcode()));
    }
    // Only the first unit's link succeeds.
    let _ =
        std::os::unix::fs::symlink(written(env::current_exe()).with_file_name(""), folder.join(probe::TOOLS));
    run()
}

/// One device compile or device link, known by what stays the same from build to build.
struct Unit {
    key: String,
    description: String,
}

impl Unit {
    fn of(module: Module, stage: Stage) -> Unit {
        let functions = module.functions();
        let gpu = functions.iter().find_map(|function| function.attribute("target-cpu")).unwrap_or_default();
        let mut identity = DefaultHasher::new();
        gpu.hash(&mut identity);
        let (kind, description) = if matches!(stage, Stage::LinkStart | Stage::LinkEnd) {
            let names = module.globals().into_iter().map(|global| global.name());
            let kernels = names.filter(|name| name.ends_with(ENVIRONMENT_SUFFIX));
            kernels.map(|name| Origin::of(&name).label()).collect::<BTreeSet<_>>().hash(&mut identity);
            (probe::LINK_KEY, format!("the device link for {gpu}"))
        } else {
            (env::current_dir().ok(), module.source_file()).hash(&mut identity);
            (probe::COMPILE_KEY, format!("the compile of {} for {gpu}", module.source_file().escape_debug()))
        };
        Unit { key: format!("{kind}{:016x}", identity.finish()), description }
    }
}

struct Gate {
    module: Module,
    key: String,
    plan: Plan,
    folder: PathBuf,
    list: File,
    counted: usize,
    saved_ir: bool,
}

impl Gate {
    fn new(module: Module, unit: Unit, plan: Plan, folder: PathBuf) -> io::Result<Gate> {
        let mut list =
            File::create(folder.join(format!("{}.{}{}", unit.key, process::id(), probe::PASS_LIST)))?;
        writeln!(list, "{}", unit.description)?;
        if unit.key == plan.unit && !plan.traced_function.is_empty() {
            gate::trace_back_end(&plan.traced_function);
        }
        Ok(Gate { module, key: unit.key, plan, folder, list, counted: 0, saved_ir: false })
    }

    fn decide(&mut self, pass: &str, target: &str) -> io::Result<bool> {
        if gate::is_plugin_pass(pass) || self.plan.keep.iter().any(|kept| kept == pass) {
            return Ok(true);
        }
        let runs = self.plan.permits(&self.key, self.counted);
        if pass != END_OF_STAGE {
            self.list.write_all(format!("{pass}\t{}\n", target.replace('\n', " ")).as_bytes())?;
            self.counted += 1;
        }
        if self.key != self.plan.unit {
            return Ok(runs);
        }
        if runs && self.counted == self.plan.limit && !self.plan.traced_function.is_empty() {
            eprintln!("{}", probe::LAST_PASS_MARK);
        }
        // Our passes edit together, so the IR between two of them exists only once the stage is over.
        if !runs && !self.saved_ir && pass.parse::<Pass>().is_err() {
            self.saved_ir = true;
            fs::write(self.folder.join(probe::IR_AT_LIMIT), self.module.print())?;
        }
        Ok(runs)
    }
}
