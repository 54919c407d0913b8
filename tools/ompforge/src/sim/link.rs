//! The link, in three steps: the real device link as far as bitcode, the lowering of that to a CPU
//! library, and the host link with that library as the device image.

use std::collections::HashSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection};

use crate::clang::{ClangCommand, Toolchain, Vendor, joined};
use crate::jobs::{self, Job};
use crate::{installation, offload_binary};

/// Stands in for the host linker, to save the object that wraps the device image before it is deleted.
const KEEP_IMAGE: &str = r#"#!/bin/sh
for word; do
  case $word in *.openmp.image.wrapper*.o) cp -- "$word" "$0.o" || exit ;; esac
done
"#;

pub struct Link<'a> {
    pub clang: &'a ClangCommand,
    pub toolchain: &'a Toolchain,
    /// The driver's call of `clang-linker-wrapper`.
    pub job: Job,
    pub check: bool,
    pub scratch: &'a Path,
}

impl Link<'_> {
    pub fn run(self) -> Result<()> {
        let runtime = installation::library_dir()?.join("libompforge-sim.so");
        let exports = exports(&runtime)
            .with_context(|| format!("cannot read the simulator's runtime, {}", runtime.display()))?;
        self.refuse_machine_code()?;
        let mut host_link = self.job.clone();
        if let Some(bitcode) = self.link_device_code()? {
            let image = self.build_image(&bitcode, &runtime, exports)?;
            host_link.words.push(joined("--override-image=openmp=", &image));
        }
        host_link.words.push("--wrap=__tgt_target_kernel".into());
        // It comes before libomptarget, some of whose functions it stands in front of.
        let first = ["--push-state".into(), "--no-as-needed".into(), runtime.into(), "--pop-state".into()];
        host_link.words.splice(1..1, first);
        if self.check {
            host_link.words.push("--wrap=__tgt_register_lib".into());
        }
        // Otherwise GNU ld reads all of libLLVM, which libomptarget needs, and takes longer than the compile.
        host_link.words.insert(1, "--allow-shlib-undefined".into());
        host_link.run()
    }

    fn link_device_code(&self) -> Result<Option<Vec<u8>>> {
        let stand_in = self.scratch.join("keep-image");
        fs::write(&stand_in, KEEP_IMAGE)?;
        fs::set_permissions(&stand_in, fs::Permissions::from_mode(0o700))?;
        let mut job = self.job.clone();
        if self.toolchain.vendors.contains(&Vendor::Nvidia) && !self.optimizes_at_link_time() {
            // nvlink would only join the objects: no optimizer runs, and so no plugin.
            job.words.retain(|word| !String::from_utf8_lossy(word.as_bytes()).contains("-load-pass-plugin="));
            let unoptimized = match self.toolchain.capabilities().wrapper_optimizes {
                true => "--opt-level=O0",
                false => "--device-linker=nvptx64-nvidia-cuda=--plugin-opt=O0",
            };
            job.words.push(unoptimized.into());
        }
        if self.check && self.toolchain.vendors.contains(&Vendor::Amd) {
            // LLVM would merge the shared variables, and the checker knows the runtime's by name.
            let prefix = match self.toolchain.capabilities().wrapper_optimizes {
                true => "--offload-opt=",
                false => "--device-linker=amdgcn-amd-amdhsa=--plugin-opt=",
            };
            job.words.push(format!("{prefix}-amdgpu-enable-lower-module-lds=false").into());
        }
        job.words.extend(["--embed-bitcode".into(), joined("--linker-path=", &stand_in)]);
        job.run()?;
        let wrapper = stand_in.with_extension("o");
        if !wrapper.exists() {
            return Ok(None);
        }
        device_image(&fs::read(wrapper)?).context("cannot find the linked device code").map(Some)
    }

    /// Linking to bitcode would drop such an object's kernels without a word.
    fn refuse_machine_code(&self) -> Result<()> {
        for object in
            self.job.words.iter().map(Path::new).filter(|word| word.extension().is_some_and(|end| end == "o"))
        {
            let image = fs::read(object).ok().and_then(|bytes| device_image(&bytes));
            ensure!(
                image.is_none_or(|image| image.starts_with(b"BC")),
                "{} holds GPU machine code; compile it with `ompforge sim` too",
                object.display()
            );
        }
        Ok(())
    }

    fn optimizes_at_link_time(&self) -> bool {
        self.clang.values("-foffload-lto").next().is_some() && !self.clang.has("-fno-offload-lto")
    }

    fn build_image(
        &self,
        bitcode: &[u8],
        runtime: &Path,
        runtime_exports: HashSet<String>,
    ) -> Result<PathBuf> {
        let (object, image) = (self.scratch.join("device.o"), self.scratch.join("device.so"));
        let debug_level = self.clang.values("-g").next_back();
        ompforge_sim_lower::lower(ompforge_sim_lower::Job {
            llvm: &self.toolchain.lib.join(format!("libLLVM-{}.so", self.toolchain.llvm_major)),
            llvm_major: self.toolchain.llvm_major,
            bitcode,
            checked: self.check,
            runtime_exports,
            keep_debug_info: debug_level.is_some_and(|level| level != "0"),
            object: &object,
        })?;
        let linker = self.job.joined_value("--linker-path=").context("clang names no linker")?;
        let mut command = Command::new(linker);
        jobs::execute(command.args(["-shared", "-Bsymbolic", "-o"]).arg(&image).arg(object).arg(runtime))?;
        Ok(image)
    }
}

fn exports(library: &Path) -> Result<HashSet<String>> {
    let bytes = fs::read(library)?;
    let exports = object::File::parse(&*bytes)?.exports()?;
    Ok(exports.iter().map(|export| String::from_utf8_lossy(export.name()).into()).collect())
}

/// The payload of the first offload binary in an object.
fn device_image(object: &[u8]) -> Option<Vec<u8>> {
    let section = object::File::parse(object).ok()?.section_by_name(offload_binary::SECTION)?.data().ok()?;
    Some(offload_binary::packages(section).ok()?.first()?.contents.into())
}
