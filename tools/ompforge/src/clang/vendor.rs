//! The makers of GPUs, as clang names them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vendor {
    Nvidia,
    Amd,
}

impl Vendor {
    /// The vendor of an architecture such as `sm_90`, or of a triple.
    pub fn of(target: &str) -> Option<Vendor> {
        let prefixes = [
            ("sm_", Vendor::Nvidia),
            ("nvptx", Vendor::Nvidia),
            ("gfx", Vendor::Amd),
            ("amdgcn", Vendor::Amd),
            ("amdgpu", Vendor::Amd),
        ];
        prefixes.into_iter().find(|(prefix, _)| target.starts_with(prefix)).map(|(_, vendor)| vendor)
    }

    pub fn triple(self) -> &'static str {
        match self {
            Vendor::Nvidia => "nvptx64-nvidia-cuda",
            Vendor::Amd => "amdgcn-amd-amdhsa",
        }
    }
}
