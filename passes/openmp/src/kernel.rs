//! A target region's entry point, and the two records through which libomptarget launches it.

use crate::runtime::{self, ABI};
use ompforge_abi::symbol::{ENVIRONMENT_SUFFIX, Origin};
use ompforge_abi::{Advice, Configuration, Lowering, Mode, ScratchSize, fingerprint, missed};
use ompforge_llvm::{Builder, Diagnostic, Function, Global, Linkage, Location, Module, Value};

const REWRITTEN: &str = "ompforge-rewritten";

#[derive(Clone)]
pub struct Kernel {
    pub function: Function,
    pub configuration: Configuration,
    environment: Global,
}

impl Kernel {
    pub fn all(module: Module) -> Vec<Kernel> {
        module.functions().into_iter().filter_map(Kernel::read).collect()
    }

    /// The functions that start the runtime as a kernel does, but with a mode or a layout that is unknown.
    pub fn unreadable(module: Module) -> Vec<Function> {
        let starts = |function: &Function| {
            let mut callees = function.calls().into_iter().filter_map(Value::callee);
            callees.any(|callee| runtime::lowering_of_function(callee) == Some(Lowering::KernelStart))
        };
        let kernels = module.functions().into_iter().filter(|each| each.attribute("kernel").is_some());
        kernels.filter(|&each| Kernel::read(each).is_none()).filter(starts).collect()
    }

    pub fn read(function: Function) -> Option<Kernel> {
        function.attribute("kernel").filter(|_| !function.is_declaration())?;
        let environment = function.module().global(&format!("{}{ENVIRONMENT_SUFFIX}", function.name()))?;
        let fields: Vec<i64> = fields(environment)?.into_iter().map(Value::as_int).collect::<Option<_>>()?;
        let record = &ABI.configuration;
        let mode = match Mode::of(fields[record.mode])? {
            // flang says this of `distribute` around `parallel`, and guards nothing. Whoever does clears the flag.
            Mode::GenericSpmd if fields[record.state_machine] != 0 => Mode::Generic,
            mode => mode,
        };
        let configuration = Configuration {
            mode,
            min_threads: fields[record.min_threads],
            max_threads: fields[record.max_threads],
            max_teams: fields[record.max_teams],
            scratch_bytes: 0,
        };
        Some(Kernel { function, configuration, environment })
    }

    /// The line of the target region that a kernel, or a function outlined from it, is named after.
    pub fn source_line(function: Function) -> Option<u32> {
        Origin::of(&function.name()).line
    }

    /// Without debug information a warning has no line of its own, so the text names the region's.
    pub fn warn(&self, at: Value, id: &str, text: &str) {
        let text = format!("{}{text}", Kernel::place_of(self.function));
        self.function.diagnose(Diagnostic::Warning, Location::of(at), id, &text);
    }

    /// The start of a message about a function that a target region was outlined to. Empty for any other.
    pub fn place_of(function: Function) -> String {
        Kernel::source_line(function)
            .map(|line| format!("in the target region at line {line}: "))
            .unwrap_or_default()
    }

    pub fn is_rewritten(&self) -> bool {
        self.function.attribute(REWRITTEN).is_some()
    }

    /// The first argument of the runtime's start-up call.
    pub fn environment(&self) -> Value {
        self.environment.value()
    }

    /// Those that stand for the region's variables.
    pub fn region_parameters(&self) -> Vec<Value> {
        let mut parameters = self.function.parameters();
        parameters.remove(ABI.launch_record.parameter(parameters.len()));
        parameters
    }

    pub fn record_parameter(&self) -> Value {
        Kernel::record_of(self.function).expect("a rewritten kernel has one")
    }

    pub fn advise_host(&self, advice: Advice) {
        self.publish(&advice.symbol(&self.function.name()));
    }

    pub fn advise_of_overwrites(&self, formulas: &str) {
        self.publish(&ompforge_abi::overwrites::symbol(&self.function.name(), formulas));
    }

    /// Reports a missed remark, and leaves its id for `ompforge profile`, which runs on NVIDIA's GPUs.
    pub fn report_missed(&self, at: Location, id: &str, text: &str) {
        self.function.diagnose(Diagnostic::Missed, at, id, text);
        let (module, symbol) = (self.function.module(), missed::symbol(id, &self.function.name()));
        if ompforge_gpu::may_link_machine_code(module) && module.global(&symbol).is_none() {
            self.publish(&symbol);
        }
    }

    fn publish(&self, symbol: &str) {
        let module = self.function.module();
        module.add_global(symbol, module.int(8).zero(), 1).set_linkage(Linkage::WeakODR);
    }

    /// Gives the kernel a new body, which is erased, and the configuration that goes with it.
    pub fn replace(&self, body: Function, configuration: &Configuration) {
        self.function.adopt_body(body);
        self.function.set_attribute(REWRITTEN, "");
        if ompforge_gpu::may_link_machine_code(self.function.module()) {
            self.publish(&fingerprint::symbol(&self.function.name(), configuration));
        }
        if configuration.max_threads != self.configuration.max_threads {
            self.function.set_attribute("omp_target_thread_limit", &configuration.max_threads.to_string());
        }
        let (record, mut fields) = (&ABI.configuration, fields(self.environment).expect("read before"));
        for (field, value) in [
            (record.state_machine, 0),
            (record.mode, configuration.mode as u64),
            (record.min_threads, configuration.min_threads as u64),
            (record.max_threads, configuration.max_threads as u64),
            (record.scratch_record_bytes, configuration.scratch_bytes),
        ] {
            fields[field] = fields[field].ty().constant(value);
        }
        if let ScratchSize::Counted(field) = record.scratch_size {
            fields[field] = fields[field].ty().constant(u64::from(configuration.scratch_bytes > 0));
        }
        let old = self.environment.initializer().expect("read before");
        let mut parts = old.operands();
        parts[0] = parts[0].ty().structure(&fields);
        self.environment.set_initializer(old.ty().structure(&parts));
    }

    /// This launch's scratch memory. The configuration must ask for some.
    pub fn scratch(b: &Builder) -> Value {
        b.load(b.module().pointer(0), b.offset(Kernel::launch_record(b), b.i64(ABI.launch_record.scratch)))
    }

    /// The second argument of the runtime's start-up call.
    pub fn launch_record(b: &Builder) -> Value {
        b.generic(Kernel::record_of(b.position().function()).expect("flattening has seen it"))
    }

    pub(crate) fn record_of(function: Function) -> Option<Value> {
        let parameters = function.parameters();
        parameters.get(ABI.launch_record.parameter(parameters.len())).copied()
    }
}

fn fields(environment: Global) -> Option<Vec<Value>> {
    let configuration = environment.initializer()?.element(0)?;
    let indices = 0..ABI.configuration.fields.len() as u32;
    configuration
        .ty()
        .has_fields(ABI.configuration.fields)
        .then(|| indices.map(|index| configuration.element(index)).collect())?
}

/// Two 32-bit words that start at zero in each launch that has scratch memory.
#[derive(Clone, Copy)]
pub enum LaunchCounter {
    /// Teams that have handed in their part of a reduction.
    Deposits,
    /// Teams that have ended.
    Finished,
}

impl LaunchCounter {
    /// `None` if the launch record has no word for it.
    pub fn address(self, b: &Builder) -> Option<Value> {
        let offset = ABI.launch_record.counters.get(self as usize)?;
        Some(b.offset(Kernel::launch_record(b), b.i64(*offset)))
    }
}
