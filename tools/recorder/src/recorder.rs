//! Follows the program's memory, images and kernels, and writes the recording.

use std::collections::hash_map::{Entry, HashMap};
use std::env;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use object::{Object, ObjectSymbol, SymbolKind};
use ompforge_abi::symbol;
use ompforge_replay::arena::Arena;
use ompforge_replay::driver::{self, Driver, Handle};
use ompforge_replay::recording::{self, Launch, Region, Request};

use crate::snapshot::save_memory;
use crate::unfinished::Unfinished;

pub struct Call<'a> {
    pub function: Handle,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: u32,
    pub stream: Handle,
    pub arguments: Option<&'a [u8]>,
}

struct Module {
    image: Vec<u8>,
    variables: Vec<Variable>,
}

struct Variable {
    name: String,
    address: u64,
    size: usize,
    hash_at_load: u64,
}

struct Kernel {
    name: String,
    module: Handle,
    is_wanted: bool,
    was_launched: bool,
}

pub struct Recorder {
    driver: &'static Driver,
    request: Request,
    arenas: HashMap<i32, Arena>,
    modules: HashMap<Handle, Module>,
    kernels: HashMap<Handle, Kernel>,
    wanted_launches: u64,
}

impl Recorder {
    pub fn new(driver: &'static Driver) -> Result<Recorder> {
        let request = env::var(Request::VARIABLE).context("the recorder is for `ompforge extract --run`")?;
        let (arenas, modules, kernels) = Default::default();
        Ok(Recorder {
            driver,
            request: serde_json::from_str(&request)?,
            arenas,
            modules,
            kernels,
            wanted_launches: 0,
        })
    }

    pub fn allocate(&mut self, size: usize) -> Result<u64> {
        let device = self.driver.current_device()?;
        let arena = match self.arenas.entry(device) {
            Entry::Occupied(arena) => arena.into_mut(),
            Entry::Vacant(place) => place.insert(Arena::reserve(self.driver, Arena::base_for(device))?),
        };
        arena.allocate(self.driver, size)
    }

    pub fn free(&mut self, address: u64) -> bool {
        self.arenas.values_mut().any(|arena| arena.free(address))
    }

    pub fn note_module(&mut self, module: Handle, image: &[u8]) -> Result<()> {
        let mut variables = Vec::new();
        for symbol in object::File::parse(image)?.symbols().filter(|symbol| symbol.kind() == SymbolKind::Data)
        {
            let name = symbol.name()?;
            if let Some((address, size @ 1..)) = self.driver.variable(module, name) {
                variables.push(Variable {
                    name: name.into(),
                    address,
                    size,
                    hash_at_load: self.hash(address, size)?,
                });
            }
        }
        self.modules.insert(module, Module { image: image.into(), variables });
        Ok(())
    }

    fn hash(&self, address: u64, size: usize) -> Result<u64> {
        let mut hasher = DefaultHasher::new();
        hasher.write(&self.driver.read(address, size)?);
        Ok(hasher.finish())
    }

    pub fn note_kernel(&mut self, function: Handle, module: Handle, name: &str) {
        let is_wanted = symbol::matches(&self.request.kernel, name);
        self.kernels.insert(function, Kernel { name: name.into(), module, is_wanted, was_launched: false });
    }

    /// Counts a launch, and says whether it is the requested one.
    pub fn note_launch(&mut self, function: Handle) -> Result<bool> {
        let Some(kernel) = self.kernels.get_mut(&function) else { return Ok(false) };
        let folder = &self.request.folder;
        if !std::mem::replace(&mut kernel.was_launched, true) {
            let mut list = File::options().append(true).create(true).open(folder.join(recording::KERNELS))?;
            list.write_all(format!("{}\n", kernel.name).as_bytes())?;
        }
        self.wanted_launches += u64::from(kernel.is_wanted);
        Ok(kernel.is_wanted && self.wanted_launches == self.request.launch)
    }

    /// Saves a launch and its input. No kernel may be running.
    pub fn start(&self, call: &Call) -> Result<Option<Unfinished>> {
        let folder = &self.request.folder;
        // Of several processes, the first to get here is recorded.
        let mut image = match File::create_new(folder.join(recording::IMAGE)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(None),
            image => image?,
        };
        let kernel = &self.kernels[&call.function];
        let module = self.modules.get(&kernel.module).context("the kernel's image is no cubin")?;
        image.write_all(&module.image)?;
        let launch = self.describe(call, kernel, module)?;
        save_memory(self.driver, &launch, &folder.join(recording::BEFORE))?;
        fs::write(folder.join(recording::LAUNCH), serde_json::to_string_pretty(&launch)?)?;
        let (output, context) = (folder.join(recording::AFTER), self.driver.current_context()?);
        Ok(Some(Unfinished { launch, output, context, stream: call.stream }))
    }

    fn describe(&self, call: &Call, kernel: &Kernel, module: &Module) -> Result<Launch> {
        let device = self.driver.current_device()?;
        let blocks = self.arenas.get(&device).into_iter().flat_map(Arena::blocks);
        let mut regions: Vec<_> = blocks
            .map(|(address, size)| Region { variable: None, address, size, as_loaded: false })
            .collect();
        for &Variable { ref name, address, size, hash_at_load } in &module.variables {
            let as_loaded = self.hash(address, size)? == hash_at_load;
            regions.push(Region { variable: Some(name.clone()), address, size, as_loaded });
        }
        let arguments = call.arguments.context("this libomptarget passes arguments in an unknown way")?;
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| (word << 8) | u64::from(byte));
        Ok(Launch {
            kernel: kernel.name.clone(),
            grid: call.grid,
            block: call.block,
            dynamic_shared: call.dynamic_shared,
            stack_limit: self.driver.limit(driver::STACK_LIMIT)?,
            heap_limit: self.driver.limit(driver::HEAP_LIMIT)?,
            arguments: arguments.chunks(8).map(word).collect(),
            argument_bytes: arguments.len(),
            arena: Arena::base_for(device),
            regions,
        })
    }
}
