//! Schedule clauses, and what the specification guarantees under each.

use super::loop_construct::{Guarantee, Loop};
use super::scope::Rules;
use super::{Feature, Generator, expect_by};

impl Generator {
    pub(super) fn chunk_size(&self) -> u64 {
        self.pick(&[1, 1, 2, 3, 7, 32, 64, 100, 5000])
    }

    pub(super) fn add_schedules(&self, this: &mut Loop) {
        // A non-rectangular nest may have neither clause.
        if !this.is_rectangular {
            return;
        }
        let may_query = this.inner.rules == Rules::Free;
        if this.has("distribute") && self.chance(30) {
            let chunk = self.chance(65).then(|| self.chunk_size());
            self.set_dist_schedule(this, chunk);
            let owner =
                |chunk| format!("omp_get_team_num() == {} / {chunk} % omp_get_num_teams()", this.index);
            let check = chunk.filter(|_| may_query && self.chance(70)).map(owner);
            this.construct.entry.extend(check.map(|owner| expect_by(&["dist_schedule"], &owner)));
        }
        if this.has("for") && !this.inner.may_meet_stock_runtime() && self.uses(Feature::UnevenLoop, 10) {
            return self.make_uneven(this);
        }
        if !this.has("for") || self.chance(55) {
            return;
        }
        // The stock runtime races as it sets up any schedule but a static one.
        let kind = match !this.inner.may_meet_stock_runtime() && self.uses(Feature::DynamicSchedule, 45) {
            true => self.pick(&["dynamic", "dynamic", "guided", "runtime", "monotonic : dynamic", "auto"]),
            false => self.pick(&["static", "static", "static", "monotonic : static"]),
        };
        let chunk = (!matches!(kind, "auto" | "runtime") && self.chance(65)).then(|| self.chunk_size());
        self.set_schedule(this, kind, chunk);
        let is_fixed = kind.ends_with("static") && may_query && !this.has("distribute");
        if let Some(chunk) = chunk.filter(|_| is_fixed && self.chance(70)) {
            let owner = format!("omp_get_thread_num() == {} / {chunk} % omp_get_num_threads()", this.index);
            this.construct.entry.push(expect_by(&["schedule"], &owner));
        }
    }

    fn chunk_argument(&self, chunk: Option<u64>) -> String {
        chunk.map_or(String::new(), |chunk| format!(", {}", self.maybe_hidden(chunk)))
    }

    pub(super) fn set_dist_schedule(&self, this: &mut Loop, chunk: Option<u64>) {
        this.construct.clauses.push(format!("dist_schedule(static{})", self.chunk_argument(chunk)));
        this.has_team_chunks = chunk.is_some();
        // The order in which a team takes its chunks is open.
        if !this.has("for") {
            this.guarantees = chunk.map_or(vec![Guarantee::Contiguous, Guarantee::Monotonic], |size| {
                vec![Guarantee::Chunks(size)]
            });
        }
    }

    pub(super) fn set_schedule(&self, this: &mut Loop, kind: &str, chunk: Option<u64>) {
        this.construct.clauses.push(format!("schedule({kind}{})", self.chunk_argument(chunk)));
        // Whether a team's several chunks are one region, and in which order, is open.
        if this.has_team_chunks {
            return;
        }
        let is_static = kind.ends_with("static");
        this.guarantees.extend((is_static || kind.starts_with("monotonic")).then_some(Guarantee::Monotonic));
        match chunk {
            None if is_static => this.guarantees.push(Guarantee::Contiguous),
            // Under `distribute`, chunks count from the start of a team's share, which is open.
            Some(size) if !this.has("distribute") && !kind.ends_with("guided") => {
                this.guarantees.push(Guarantee::Chunks(size));
                this.guarantees.extend(is_static.then_some(Guarantee::RoundRobin(size)));
            }
            _ => {}
        }
    }
}
