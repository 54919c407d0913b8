//! A target region's entry point, and the two records through which libomptarget launches it.

use crate::{Runtime, abi};
use ompforge_gpu::MAX_BLOCK_SIZE;
use ompforge_llvm::{Builder, Diagnostic, Function, Global, Location, Module, Value};

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Mode {
    /// One thread runs the sequential parts while the others wait for work.
    Generic = 1,
    /// libomptarget launches a thread for each iteration.
    Spmd = 2,
    /// SPMD, but libomptarget launches a team for each iteration.
    GenericSpmd = 3,
}

/// The configuration in a kernel's environment.
#[derive(Clone, Debug, Hash)]
pub struct Configuration {
    pub mode: Mode,
    /// libomptarget's default block size is at least this.
    pub min_threads: i64,
    /// Zero or less when only the launch knows.
    pub max_threads: i64,
    /// Zero without a `num_teams` clause, negative when only the launch knows.
    pub max_teams: i64,
    /// Device memory that libomptarget allocates, uninitialized, for each launch.
    pub scratch_bytes: u64,
}

impl Configuration {
    pub fn largest_team(&self) -> u32 {
        if self.max_threads > 0 { MAX_BLOCK_SIZE.min(self.max_threads as u32) } else { MAX_BLOCK_SIZE }
    }

    /// The block size of a launch that names none.
    pub fn usual_team(&self) -> u32 {
        if self.min_threads > 1 {
            self.largest_team().min(self.min_threads as u32)
        } else {
            self.largest_team()
        }
    }

    pub fn names_teams(&self) -> bool {
        self.max_teams != 0
    }
}

/// Field numbers in the configuration.
const STATE_MACHINE: usize = 0;
const MODE: usize = 2;
const MIN_THREADS: usize = 3;
const MAX_THREADS: usize = 4;
const MAX_TEAMS: usize = 6;
const SCRATCH_RECORD_BYTES: usize = 7;
const SCRATCH_RECORDS: usize = 8;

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
            callees.any(|callee| Runtime::of_function(callee) == Some(Runtime::KernelStart))
        };
        let kernels = module.functions().into_iter().filter(|each| each.attribute("kernel").is_some());
        kernels.filter(|&each| Kernel::read(each).is_none()).filter(starts).collect()
    }

    fn read(function: Function) -> Option<Kernel> {
        function.attribute("kernel").filter(|_| !function.is_declaration())?;
        let environment = function.module().global(&format!("{}_kernel_environment", function.name()))?;
        let fields: Vec<i64> = fields(environment)?.into_iter().map(Value::as_int).collect::<Option<_>>()?;
        let mode =
            [Mode::Generic, Mode::Spmd, Mode::GenericSpmd].into_iter().find(|&m| m as i64 == fields[MODE])?;
        let configuration = Configuration {
            mode,
            min_threads: fields[MIN_THREADS],
            max_threads: fields[MAX_THREADS],
            max_teams: fields[MAX_TEAMS],
            scratch_bytes: 0,
        };
        Some(Kernel { function, configuration, environment })
    }

    /// The line of the target region that a kernel, or a function outlined from it, is named after.
    pub fn source_line(function: Function) -> Option<u32> {
        let name = function.name();
        let parts = name.strip_prefix("__omp_offloading_")?.rsplit('_');
        parts.into_iter().find_map(|part| part.strip_prefix('l')?.parse().ok())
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

    /// Gives the kernel a new body, which is erased, and the configuration that goes with it.
    pub fn replace(&self, body: Function, configuration: &Configuration) {
        self.function.adopt_body(body);
        self.function.set_attribute(REWRITTEN, "");
        crate::identity::publish(self.function, configuration);
        if configuration.max_threads != self.configuration.max_threads {
            self.function.set_attribute("omp_target_thread_limit", &configuration.max_threads.to_string());
        }
        let mut fields = fields(self.environment).expect("read before");
        for (field, value) in [
            (STATE_MACHINE, 0),
            (MODE, configuration.mode as u64),
            (MIN_THREADS, configuration.min_threads as u64),
            (MAX_THREADS, configuration.max_threads as u64),
            (SCRATCH_RECORD_BYTES, configuration.scratch_bytes),
            (SCRATCH_RECORDS, u64::from(configuration.scratch_bytes > 0)),
        ] {
            fields[field] = fields[field].ty().constant(value);
        }
        let old = self.environment.initializer().expect("read before");
        let mut parts = old.operands();
        parts[0] = parts[0].ty().structure(&fields);
        self.environment.set_initializer(old.ty().structure(&parts));
    }

    /// This launch's scratch memory. The configuration must ask for some.
    pub fn scratch(b: &Builder) -> Value {
        b.load(b.module().pointer(0), b.offset(Kernel::launch_record(b), b.i64(8)))
    }

    /// The second argument of the runtime's start-up call.
    pub fn launch_record(b: &Builder) -> Value {
        b.generic(b.position().function().parameters()[0])
    }
}

fn fields(environment: Global) -> Option<Vec<Value>> {
    let configuration = environment.initializer()?.element(0)?;
    let indices = 0..abi::CONFIGURATION.len() as u32;
    abi::has_fields(configuration.ty(), abi::CONFIGURATION)
        .then(|| indices.map(|index| configuration.element(index)).collect())?
}

/// Two 32-bit words that libomptarget zeroes for each launch that has scratch memory.
#[derive(Clone, Copy)]
pub enum LaunchCounter {
    /// Teams that have handed in their part of a reduction.
    Deposits = 0,
    /// Teams that have ended.
    Finished = 4,
}

impl LaunchCounter {
    pub fn address(self, b: &Builder) -> Value {
        b.offset(Kernel::launch_record(b), b.i64(self as u64))
    }
}
