//! Properties of the allocator on seeded random inputs. A failure names its seed.

use fastrand::Rng;
use ompforge_lds_layout::{Address, Conflict, Frame, Kernel, Variable, allocate};
use std::collections::BTreeSet;

const SEEDS: u64 = 1000;

fn variable(bytes: u64, alignment: u64) -> Variable {
    Variable { bytes, alignment, address: Address::Any }
}

fn kernel(variables: impl IntoIterator<Item = usize>) -> Kernel {
    Kernel { variables: variables.into_iter().collect(), reserved: 0, least_bytes: 0, end_alignment: 1 }
}

fn random_variable(random: &mut Rng) -> Variable {
    let most = [4, 24, 300][random.usize(..3)];
    variable(random.u64(1..=most), 1 << random.u32(..6))
}

/// Pins never overlap, so every problem has a layout.
fn problem(seed: u64, with_common: bool) -> (Vec<Variable>, Vec<Kernel>) {
    let mut random = Rng::with_seed(seed);
    let mut variables: Vec<_> = (0..random.usize(1..24)).map(|_| random_variable(&mut random)).collect();
    let mut pinned_to = 0;
    for each in &mut variables {
        match random.u32(..10) {
            0 => {
                let address = (pinned_to + random.u64(..64)).next_multiple_of(each.alignment);
                (each.address, pinned_to) = (Address::Pinned(address), address + each.bytes);
            }
            1 if with_common => each.address = Address::Common,
            _ => {}
        }
    }
    let random_kernel = |_| Kernel {
        reserved: random.u64(..200).saturating_sub(150),
        least_bytes: random.u64(..2000).saturating_sub(1700),
        end_alignment: 1 << random.u32(..12).saturating_sub(7),
        ..kernel((0..variables.len()).filter(|_| random.u32(..3) == 0))
    };
    let kernels = (0..=seed % 6).map(random_kernel).collect();
    (variables, kernels)
}

fn addresses_of(variable: usize, kernels: &[Kernel], frames: &[Frame]) -> BTreeSet<u64> {
    let places =
        kernels.iter().zip(frames).flat_map(|(kernel, frame)| kernel.variables.iter().zip(&frame.addresses));
    places.filter(|&(&each, _)| each == variable).map(|(_, &address)| address).collect()
}

fn assert_valid(variables: &[Variable], kernel: &Kernel, frame: &Frame, seed: u64) {
    assert!(frame.bytes >= kernel.reserved.max(kernel.least_bytes), "seed {seed}");
    assert_eq!(frame.bytes % kernel.end_alignment, 0, "seed {seed}");
    assert_eq!(frame.addresses.len(), kernel.variables.len(), "seed {seed}");
    let mut taken = vec![false; frame.bytes as usize];
    for (&index, &address) in kernel.variables.iter().zip(&frame.addresses) {
        let each = variables[index];
        assert!(address % each.alignment == 0 && address + each.bytes <= frame.bytes, "seed {seed}");
        match each.address {
            Address::Pinned(pin) => assert_eq!(address, pin, "seed {seed}"),
            _ => assert!(address >= kernel.reserved, "seed {seed}"),
        }
        for byte in &mut taken[address as usize..][..each.bytes as usize] {
            assert!(!std::mem::replace(byte, true), "seed {seed}: overlap at {address}");
        }
    }
}

#[test]
fn layouts_are_valid_and_repeatable() {
    for seed in 0..SEEDS {
        let (variables, kernels) = problem(seed, true);
        let frames = allocate(&variables, &kernels).unwrap();
        kernels.iter().zip(&frames).for_each(|(kernel, frame)| assert_valid(&variables, kernel, frame, seed));
        for common in (0..variables.len()).filter(|&each| variables[each].address == Address::Common) {
            assert!(addresses_of(common, &kernels, &frames).len() <= 1, "seed {seed}");
        }
        assert_eq!(allocate(&variables, &kernels), Ok(frames), "seed {seed}");
    }
}

#[test]
fn sharing_costs_no_space() {
    for seed in 0..SEEDS {
        let (variables, kernels) = problem(seed, false);
        for (kernel, frame) in kernels.iter().zip(allocate(&variables, &kernels).unwrap()) {
            let alone = allocate(&variables, std::slice::from_ref(kernel)).unwrap();
            assert!(frame.bytes <= alone[0].bytes, "seed {seed}");
        }
    }
}

#[test]
fn small_frames_are_optimal() {
    fn optimum(end: u64, left: &[Variable]) -> u64 {
        let with_next = |next: usize| {
            let others = [&left[..next], &left[next + 1..]].concat();
            optimum(end.next_multiple_of(left[next].alignment) + left[next].bytes, &others)
        };
        (0..left.len()).map(with_next).min().unwrap_or(end)
    }
    for seed in 0..SEEDS {
        let mut random = Rng::with_seed(seed);
        let variables: Vec<_> = (0..=seed % 6).map(|_| random_variable(&mut random)).collect();
        let frames = allocate(&variables, &[kernel(0..variables.len())]).unwrap();
        assert_eq!(frames[0].bytes, optimum(0, &variables), "seed {seed}");
    }
}

/// Each kernel reaches the variables on its path to the root of a tree, so a stack holds them all.
#[test]
fn nested_uses_get_one_address_and_no_padding() {
    for seed in 0..SEEDS {
        let mut random = Rng::with_seed(seed);
        let variables: Vec<_> = (0..20).map(|_| variable(16 * random.u64(1..9), 16)).collect();
        let mut kernels = vec![kernel([0])];
        for own in 1..variables.len() {
            kernels.push(kernel(kernels[random.usize(..own)].variables.iter().copied().chain([own])));
        }
        let frames = allocate(&variables, &kernels).unwrap();
        assert!((0..20).all(|each| addresses_of(each, &kernels, &frames).len() == 1), "seed {seed}");
        for (kernel, frame) in kernels.iter().zip(frames) {
            assert_eq!(frame.bytes, kernel.variables.iter().map(|&each| variables[each].bytes).sum());
        }
    }
}

#[test]
fn a_small_shared_variable_goes_behind_the_tiles() {
    let variables = [variable(4, 4), variable(4096, 16), variable(4096, 16)];
    let frames = allocate(&variables, &[[0, 1], [0, 1], [0, 2], [0, 2]].map(kernel)).unwrap();
    assert!(frames.iter().all(|frame| *frame == Frame { addresses: vec![4096, 0], bytes: 4100 }));
}

#[test]
fn three_pairs_need_a_second_address_or_more_space() {
    let kernels = [[0, 1], [1, 2], [0, 2]].map(kernel);
    let sizes = |address| {
        let frames = allocate(&[Variable { address, ..variable(8, 8) }; 3], &kernels).unwrap();
        frames.iter().map(|frame| frame.bytes).max()
    };
    assert_eq!((sizes(Address::Any), sizes(Address::Common)), (Some(16), Some(24)));
}

#[test]
fn impossible_pins_are_named() {
    let pinned = |address| Variable { address: Address::Pinned(address), ..variable(8, 4) };
    let variables = [pinned(0), pinned(4), pinned(18)];
    assert!(allocate(&variables, &[kernel([0]), kernel([1])]).is_ok());
    let overlap = Conflict::Overlap { kernel: 1, variables: [0, 1] };
    assert_eq!(allocate(&variables, &[kernel([0]), kernel([1, 0])]), Err(overlap));
    assert_eq!(allocate(&variables, &[kernel([2])]), Err(Conflict::Misaligned { kernel: 0, variable: 2 }));
}

#[test]
fn ten_thousand_variables_over_a_thousand_kernels_are_valid() {
    let mut random = Rng::with_seed(1);
    let variables: Vec<_> = (0..10_000).map(|_| random_variable(&mut random)).collect();
    let mut random_kernel = || kernel((0..40).map(|_| random.usize(..10_000)).collect::<BTreeSet<_>>());
    let kernels: Vec<_> = (0..1000).map(|_| random_kernel()).collect();
    let frames = allocate(&variables, &kernels).unwrap();
    kernels.iter().zip(&frames).for_each(|(kernel, frame)| assert_valid(&variables, kernel, frame, 1));
}
