//! The flags and variables that each clang version and GPU vendor needs.

use std::env;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use ompforge_options::{ENVIRONMENT_VARIABLE, IN_LINK_VARIABLE};

use super::driver::Driver;
use super::rocm::{self, Libraries};
use super::toolchain::cuda_path;
use super::{ClangCommand, Toolchain, Vendor, joined};
use crate::installation;

#[derive(Clone, Debug, Default)]
pub struct Additions {
    /// The compiler's path, where its name would mean another program in the new environment.
    pub compiler: Option<PathBuf>,
    /// Flags for every command.
    pub compile: Vec<OsString>,
    /// One more of those, for compiler caches. They take no Fortran, and flang would refuse it.
    pub cache_key: Option<OsString>,
    /// Flags for commands that link.
    pub link: Vec<OsString>,
    pub environment: Vec<(&'static str, OsString)>,
}

impl Additions {
    /// Adds what offloading needs with or without the plugin.
    pub fn add_toolchain(&mut self, clang: &ClangCommand, toolchain: &Toolchain) -> Result<()> {
        // Clang's device link runs `clang`, `ld.lld` and `nvlink` by name.
        let mut search_path = vec![toolchain.bin.clone()];
        if toolchain.vendors.contains(&Vendor::Nvidia) {
            let cuda = cuda_path(clang);
            self.add_nvidia(clang, toolchain, cuda.as_deref());
            search_path.extend(cuda.map(|cuda| cuda.join("bin")));
        }
        if toolchain.vendors.contains(&Vendor::Amd) {
            match rocm::find(clang, toolchain) {
                Libraries::LeftToClang => {}
                Libraries::In(folder) => self.compile.push(joined("--rocm-device-lib-path=", &folder)),
                Libraries::Missing => self.add_amd_without_rocm(toolchain),
            }
        }
        search_path.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        self.environment.push(("PATH", env::join_paths(search_path)?));
        // Otherwise ccache compares the host's preprocessed text, and misses an edit to device-only code.
        self.environment.push(("CCACHE_DEPEND", "1".into()));
        self.compiler = clang.compiler_on_path();
        self.link.push(joined("-L", &toolchain.host_runtime_dir()));
        self.add_for_linker(joined("-rpath=", &toolchain.host_runtime_dir()));
        Ok(())
    }

    fn add_nvidia(&mut self, clang: &ClangCommand, toolchain: &Toolchain, cuda: Option<&Path>) {
        // flang finds CUDA only through the `ptxas` on its path.
        if clang.is_flang() {
            return;
        }
        self.compile.extend(cuda.map(|cuda| joined("--cuda-path=", cuda)));
        self.compile.push("-Wno-unknown-cuda-version".into());
        // Ours would override one in a configuration file.
        let runtime = "--libomptarget-nvptx-bc-path=";
        if toolchain.capabilities().has_one_device_archive && clang.values(runtime).next().is_none() {
            self.compile.push(joined(runtime, &toolchain.lib));
        }
    }

    /// `-nogpulib` spares clang the search for ROCm's math libraries, but drops the OpenMP runtime too.
    fn add_amd_without_rocm(&mut self, toolchain: &Toolchain) {
        let triple = Vendor::Amd.triple();
        if toolchain.vendors.len() > 1 {
            self.compile.push(format!("-Xopenmp-target={triple}").into());
        }
        self.compile.push("-nogpulib".into());
        if toolchain.capabilities().has_one_device_archive {
            self.link.push("-lomptarget.devicertl".into());
        } else {
            self.add_for_device_linker(Vendor::Amd, toolchain.lib.join(triple).join("libompdevice.a").into());
        }
    }

    /// Has the passes run: in the compiler if it can load the plugin, or else in the driver that this returns.
    pub fn add_passes(
        &mut self,
        clang: &ClangCommand,
        toolchain: &Toolchain,
        options: &str,
    ) -> Result<Option<Driver>> {
        let driver = Driver::needed_by(clang, toolchain)?;
        match driver {
            Some(_) => self.environment.push((ENVIRONMENT_VARIABLE, options.into())),
            None => self.add_plugin(toolchain, options)?,
        }
        Ok(driver)
    }

    /// Loads the plugin into the compiler and the device link. `options` is `PluginOptions::text`.
    pub fn add_plugin(&mut self, toolchain: &Toolchain, options: &str) -> Result<()> {
        let plugin = installation::plugin(toolchain.llvm_major)?;
        self.compile.push(joined("-fpass-plugin=", &plugin));
        if !toolchain.capabilities().loads_pass_plugins_early {
            self.compile.push(joined("-fplugin=", &plugin));
        }
        if toolchain.capabilities().wrapper_optimizes {
            self.add_for_linker(joined("--offload-opt=-load-pass-plugin=", &plugin));
        } else {
            for &vendor in &toolchain.vendors {
                let flag = match vendor {
                    Vendor::Nvidia => "--plugin-opt=-load-pass-plugin=",
                    Vendor::Amd => "--load-pass-plugin=",
                };
                self.add_for_device_linker(vendor, joined(flag, &plugin));
            }
        }
        // Clang ignores this flag and compiler caches hash it, so new options or a new plugin recompile.
        let file = plugin.metadata()?;
        self.cache_key =
            Some(format!("-frandom-seed=ompforge-{}-{}-{options}", file.size(), file.mtime()).into());
        self.environment.extend([(ENVIRONMENT_VARIABLE, options.into()), (IN_LINK_VARIABLE, "1".into())]);
        Ok(())
    }

    /// `clang`'s command with these additions. Compile flags go first so that the user's override them, and
    /// link flags go after the user's libraries.
    pub fn apply_to(&self, clang: &ClangCommand) -> Command {
        let compiler = self.compiler.as_deref().map_or(clang.compiler.as_os_str(), Path::as_os_str);
        let mut command = Command::new(clang.cache.as_deref().unwrap_or(compiler));
        command.args(clang.cache.as_ref().map(|_| compiler));
        let (flags, inputs) = clang.flags_and_rest();
        let cache_key = self.cache_key.as_slice().iter().filter(|_| !clang.is_flang());
        add_quietly(&mut command, clang, &Vec::from_iter(self.compile.iter().chain(cache_key).cloned()));
        command.args(flags);
        if clang.links() {
            add_quietly(&mut command, clang, &self.link);
        }
        command.args(inputs).envs(self.environment.iter().cloned());
        command
    }

    /// Unlike `-Wl,`, this keeps the commas in a path.
    fn add_for_linker(&mut self, flag: OsString) {
        self.link.extend(["-Xlinker".into(), flag]);
    }

    fn add_for_device_linker(&mut self, vendor: Vendor, flag: OsString) {
        self.link.extend([format!("-Xoffload-linker-{}", vendor.triple()).into(), flag]);
    }
}

/// Keeps clang from warning about flags that only some of its jobs use.
fn add_quietly(command: &mut Command, clang: &ClangCommand, flags: &[OsString]) {
    match flags {
        [] => command,
        _ if clang.is_flang() => command.arg("-Qunused-arguments").args(flags),
        _ => command.arg("--start-no-unused-arguments").args(flags).arg("--end-no-unused-arguments"),
    };
}
