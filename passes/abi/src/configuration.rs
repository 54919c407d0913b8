//! What a kernel tells libomptarget about how to launch it.

use crate::MAX_BLOCK_SIZE;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Mode {
    /// One thread runs the sequential parts while the others wait for work.
    Generic = 1,
    /// libomptarget launches a thread for each iteration.
    Spmd = 2,
    /// SPMD, but libomptarget launches a team for each iteration.
    GenericSpmd = 3,
}

impl Mode {
    pub fn of(number: i64) -> Option<Mode> {
        // flang's promise of a thread for each iteration. A rewritten kernel is right without it.
        const SPMD_WITHOUT_LOOP: i64 = 6;
        let number = if number == SPMD_WITHOUT_LOOP { Mode::Spmd as i64 } else { number };
        [Mode::Generic, Mode::Spmd, Mode::GenericSpmd].into_iter().find(|&mode| mode as i64 == number)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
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

    pub fn is_generic(&self) -> bool {
        self.mode == Mode::Generic
    }
}
