//! Which GPU a function is compiled for.

/// Both vendors' limit on the threads of a block.
pub const MAX_BLOCK_SIZE: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vendor {
    Nvidia,
    Amd,
}

impl Vendor {
    pub fn of_triple(triple: &str) -> Option<Vendor> {
        match triple.split('-').next()? {
            "nvptx64" => Some(Vendor::Nvidia),
            "amdgcn" => Some(Vendor::Amd),
            // A generation may follow, as in `amdgpu9.0a`.
            name if name.starts_with("amdgpu") => Some(Vendor::Amd),
            _ => None,
        }
    }

    /// The block size that clang and libomptarget use when the program names none.
    pub fn stock_block_size(self) -> u32 {
        match self {
            Vendor::Nvidia => 128,
            Vendor::Amd => 256,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Architecture {
    pub vendor: Vendor,
    /// As in `--offload-arch`.
    pub processor: String,
    pub warp_size: u32,
}

impl Architecture {
    /// From a function's `target-cpu` and `target-features`.
    pub fn new(vendor: Vendor, processor: &str, features: &str) -> Architecture {
        let has = |feature| features.split(',').any(|each| each == feature);
        let warp_size = match vendor {
            Vendor::Nvidia => 32,
            Vendor::Amd if has("+wavefrontsize64") => 64,
            Vendor::Amd if has("+wavefrontsize32") || processor.starts_with("gfx1") => 32,
            Vendor::Amd => 64,
        };
        Architecture { vendor, processor: processor.into(), warp_size }
    }

    /// Whether a lane can spin until another of its warp has done something.
    pub fn lanes_are_independent(&self) -> bool {
        self.compute_capability() >= Some(70)
    }

    pub fn has_dependent_launch(&self) -> bool {
        self.compute_capability() >= Some(90)
    }

    fn compute_capability(&self) -> Option<u32> {
        self.processor.strip_prefix("sm_")?.trim_end_matches(char::is_alphabetic).parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_overrides_the_generations_wave_size() {
        let wave = |processor, features| Architecture::new(Vendor::Amd, processor, features).warp_size;
        assert_eq!([wave("gfx90a", ""), wave("gfx1100", "")], [64, 32]);
        assert_eq!(wave("gfx1100", "+dpp,+wavefrontsize64"), 64);
    }

    #[test]
    fn lanes_are_independent_from_sm_70() {
        let independent = |vendor, name| Architecture::new(vendor, name, "").lanes_are_independent();
        assert!(independent(Vendor::Nvidia, "sm_70") && independent(Vendor::Nvidia, "sm_120a"));
        assert!(!independent(Vendor::Nvidia, "sm_61") && !independent(Vendor::Amd, "gfx942"));
    }
}
