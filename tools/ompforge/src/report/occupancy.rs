//! How many warps of a kernel fit on a multiprocessor, from the vendors' published limits.

use super::kernel::Kernel;

const KIB: u64 = 1024;

/// A percentage, and the resource that holds it there.
pub type Occupancy = (u32, &'static str);

/// What one multiprocessor, compute unit or workgroup processor holds of one kernel.
struct Capacity {
    warp_size: u32,
    warps: u32,
    teams: u32,
    warps_by_registers: u32,
    shared: u64,
    shared_per_team: u64,
}

impl Capacity {
    fn occupancy(&self, threads: u32) -> Occupancy {
        let team_warps = threads.div_ceil(self.warp_size).max(1);
        let by_shared = self.shared.checked_div(self.shared_per_team).map_or(u32::MAX, |teams| teams as u32);
        let limits = [
            (self.teams.min(self.warps / team_warps), "threads"),
            (self.warps_by_registers / team_warps, "registers"),
            (by_shared, "shared"),
        ];
        let (teams, limit) = limits.into_iter().min_by_key(|&(teams, _)| teams).expect("three limits");
        ((100 * teams * team_warps + self.warps / 2) / self.warps, limit)
    }
}

/// How many allocations of `count` registers, made in steps of `granule`, fit in `file`.
fn fitting(file: u32, count: u32, granule: u32) -> u32 {
    file / granule / count.div_ceil(granule).max(1)
}

pub fn nvidia(kernel: &Kernel, arch: u32) -> Option<Occupancy> {
    let (warps, teams, shared_kib) = match arch {
        70 | 72 => (64, 32, 96),
        75 => (32, 16, 64),
        80 => (64, 32, 164),
        86 => (48, 16, 100),
        87 => (48, 16, 164),
        89 => (48, 24, 100),
        90 | 100 | 103 => (64, 32, 228),
        120 | 121 => (48, 24, 100),
        _ => return None,
    };
    // Since sm_80 the system takes 1 KiB from each block. Since sm_90 the linker counts it in.
    let shared_per_team = match arch {
        ..80 => kernel.shared.next_multiple_of(256),
        90.. if kernel.linked => kernel.shared.max(KIB).next_multiple_of(128),
        _ => (kernel.shared + KIB).next_multiple_of(128),
    };
    let warps_by_registers = 4 * fitting(512, kernel.registers, 8);
    let capacity = Capacity {
        warp_size: 32,
        warps,
        teams,
        warps_by_registers,
        shared: shared_kib * KIB,
        shared_per_team,
    };
    Some(capacity.occupancy(kernel.threads))
}

pub fn amd(kernel: &Kernel, wave_size: u32) -> Option<Occupancy> {
    // For each of four SIMDs: waves, vector registers for a wave of 32, and their granule.
    let (waves, registers, granule, shared_kib) = match kernel.arch.strip_prefix("gfx")? {
        "900" | "902" | "904" | "906" | "908" | "909" | "90c" => (10, 512, 8, 64),
        "90a" | "940" | "941" | "942" => (8, 1024, 16, 64),
        "950" => (8, 1024, 16, 160),
        "1010" | "1011" | "1012" | "1013" => (20, 1024, 8, 128),
        "1100" | "1101" | "1151" | "1200" | "1201" => (16, 1536, 24, 128),
        model if ["103", "110", "115"].iter().any(|family| model.starts_with(family)) => (16, 1024, 16, 128),
        _ => return None,
    };
    let halves = if wave_size == 64 { 2 } else { 1 };
    let is_gfx9 = kernel.arch.starts_with("gfx9");
    let by_scalars = match kernel.scalar_registers.filter(|_| is_gfx9) {
        Some(101..) => 7,
        Some(89..) => 8,
        Some(81..) => 9,
        _ => u32::MAX,
    };
    let barriers = if is_gfx9 { 16 } else { 32 };
    let capacity = Capacity {
        warp_size: 32 * halves,
        warps: 4 * waves,
        teams: if kernel.threads <= wave_size { u32::MAX } else { barriers },
        warps_by_registers: 4 * fitting(registers / halves, kernel.registers, granule / halves)
            .min(by_scalars),
        shared: shared_kib * KIB,
        shared_per_team: kernel.shared.next_multiple_of(512),
    };
    Some(capacity.occupancy(kernel.threads))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(arch: &str, threads: u32, registers: u32, shared: u64) -> Kernel {
        Kernel { arch: arch.into(), threads, registers, shared, linked: true, ..Kernel::default() }
    }

    #[test]
    fn each_resource_can_be_the_limit_on_nvidia() {
        assert_eq!(nvidia(&kernel("", 128, 32, 1024), 90), Some((100, "threads")));
        assert_eq!(nvidia(&kernel("", 128, 33, 1024), 90), Some((75, "registers")));
        assert_eq!(nvidia(&kernel("", 32, 32, 0), 90), Some((50, "threads")));
        assert_eq!(nvidia(&kernel("", 128, 32, 41 * KIB), 80), Some((19, "shared")));
        assert_eq!(nvidia(&kernel("", 128, 32, 0), 35), None);
    }

    #[test]
    fn amd_register_files_differ_by_family() {
        assert_eq!(amd(&kernel("gfx90a", 256, 64, 0), 64), Some((100, "threads")));
        assert_eq!(amd(&kernel("gfx90a", 256, 65, 0), 64), Some((88, "registers")));
        assert_eq!(amd(&kernel("gfx906", 256, 64, 0), 64), Some((40, "registers")));
        assert_eq!(amd(&kernel("gfx1100", 256, 97, 0), 32), Some((75, "registers")));
        assert_eq!(amd(&kernel("gfx90a", 256, 8, 32 * KIB), 64), Some((25, "shared")));
    }
}
