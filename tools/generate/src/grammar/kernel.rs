//! Target regions, and the statements that every team runs.

use super::allocators::uses_allocators_clause;
use super::reduction::Place;
use super::scope::{Callees, Rules, Scope};
use super::{Construct, Feature, Generator, braces, define, expect_by, pragma};
use crate::program::{Node, Setting};

const COMBINED_LOOPS: [&str; 13] = [
    "teams distribute parallel for",
    "teams distribute parallel for",
    "teams distribute parallel for",
    "teams distribute parallel for",
    "teams distribute parallel for",
    "teams distribute parallel for simd",
    "teams distribute",
    "teams distribute",
    "teams distribute",
    "teams distribute",
    "teams distribute simd",
    "teams loop",
    "parallel for",
];

impl Generator {
    /// Host code that launches one kernel and stores its results.
    pub(super) fn kernel(&self, environment: &[Setting]) -> Vec<Node> {
        let mut host = Scope::host(environment);
        let (variable, declaration) = self.declare(&host, self.pick(&[None, None, Some(7)]));
        host.readable.push(variable);
        // A second launch shows state that the first left behind.
        host.launches = if self.chance(12) { 2 } else { 1 };
        let launch = self.narrow_kernel(&host).unwrap_or_else(|| self.general_kernel(&host));
        let statement = match host.launches {
            1 => braces(launch),
            count => Node::Conditional(format!("for (int launch = 0; launch < {count}; launch++)"), launch),
        };
        vec![declaration, statement]
    }

    /// Small kernels for what a random body would hide from the plugin's boldest rewrites.
    fn narrow_kernel(&self, host: &Scope) -> Option<Vec<Node>> {
        if host.setting("num_teams").is_some() && self.uses(Feature::Counting, 25) {
            return Some(self.counting_kernel(host));
        }
        match self.below(100) {
            0..8 if self.uses(Feature::CarriedState, 100) => Some(self.carrying_kernel(host)),
            8 if self.uses(Feature::Counting, 100) => Some(self.counting_kernel(host)),
            9 | 10 if self.uses(Feature::Counting, 100) => Some(self.probing_kernels()),
            11 | 12 if self.uses(Feature::OpaqueCall, 100) => Some(self.delegating_kernel(host)),
            13 | 14 if self.uses(Feature::OtherFile, 100) && self.uses(Feature::OpaqueCall, 100) => {
                Some(self.side_effect_kernel(host))
            }
            15..22 => self.memory_kernel(host),
            22..29 => self.reducing_kernel(host),
            29..37 => self.rewritten_only_kernel(host),
            _ => None,
        }
    }

    fn general_kernel(&self, host: &Scope) -> Vec<Node> {
        let callees = match self.uses(Feature::OpaqueCall, 14) {
            true => self.pick(&[Callees::UnknownInRegions, Callees::Unknown]),
            false => Callees::Known,
        };
        let host = &Scope { callees, ..host.clone() };
        match self.below(20) {
            0..12 => self.combined_loop(host),
            12..17 => self.teams_region(host),
            17 => {
                let body = self.sequential_block(&Scope { is_on_host: false, ..host.clone() });
                self.target("", Construct::default(), braces(body))
            }
            _ => self.target_parallel(host),
        }
    }

    /// Puts `target` before the directive, on its line or on one of its own.
    pub(super) fn target(&self, directive: &str, mut construct: Construct, statement: Node) -> Vec<Node> {
        // Clang skips iterations of a `teams loop` that has a line of its own and holds a parallel region.
        let is_split = self.chance(20) && !matches!(directive, "" | "teams loop");
        let mut clauses = vec!["map(tofrom : out[:size])".to_string()];
        // A combined construct maps its reduction items by itself. Clang omits the same for lastprivate.
        let has_lastprivate = construct.clauses.iter().any(|clause| clause.starts_with("lastprivate"));
        let is_implied = !is_split && !has_lastprivate && directive.contains("distribute") && self.chance(60);
        let results = construct.results.iter().filter(|_| !is_implied);
        clauses.extend(results.chain(&construct.maps).map(|item| format!("map(tofrom : {item})")));
        clauses.extend(uses_allocators_clause(&statement));
        if self.uses(Feature::TargetNowait, 4) {
            clauses.push("nowait".into());
            construct.after.insert(0, pragma("taskwait", &[]));
        }
        let directives = match is_split {
            true => vec![pragma("target", &clauses), pragma(directive, &construct.clauses)],
            false => {
                vec![pragma(&format!("target {directive}"), &[clauses, construct.clauses.clone()].concat())]
            }
        };
        construct.around(directives, statement)
    }

    /// Returns the clauses and a check of the number of teams.
    pub(super) fn teams_clauses(
        &self,
        scope: &mut Scope,
        percent_with_count: u64,
    ) -> (Vec<String>, Vec<Node>) {
        let (mut clauses, mut checks) = (Vec::new(), Vec::new());
        scope.max_teams = scope.setting("num_teams");
        // A clause overrides the setting, so most programs with a setting have none.
        if self.chance(if scope.max_teams.is_some() { percent_with_count / 4 } else { percent_with_count }) {
            let teams = self.pick(&[1, 1, 2, 2, 3, 3, 5, 7, 8, 33, 67]);
            clauses.push(format!("num_teams({})", self.maybe_hidden(teams)));
            scope.max_teams = Some(teams);
        }
        let bound = scope.max_teams.filter(|_| self.chance(30));
        checks
            .extend(bound.map(|teams| expect_by(&["num_teams"], &format!("omp_get_num_teams() <= {teams}"))));
        scope.thread_limit = scope.setting("thread_limit").unwrap_or(scope.thread_limit);
        if self.chance(50) {
            scope.thread_limit = self.thread_count(scope);
            clauses.push(format!("thread_limit({})", self.maybe_hidden(scope.thread_limit)));
        }
        (clauses, checks)
    }

    fn combined_loop(&self, host: &Scope) -> Vec<Node> {
        let directive = self.pick(&COMBINED_LOOPS);
        let mut host = host.clone();
        let has_teams = directive.starts_with("teams");
        let (clauses, checks) =
            if has_teams { self.teams_clauses(&mut host, 50) } else { Default::default() };
        let mut this = self.start_loop(directive, &host, None);
        this.construct.clauses.extend(clauses);
        // A loop that is empty, or long and for teams alone, gets thousands of them, which take long to simulate.
        let is_costly = !this.has_last_iteration() || (!this.has("parallel") && this.trips() > 129);
        if has_teams && host.max_teams.is_none() && is_costly && self.chance(75) {
            this.construct.clauses.push(format!("num_teams({})", self.pick(&[2, 5, 13])));
        }
        if this.inner.rules == Rules::Free {
            this.construct.entry.extend(checks);
        }
        let place = match directive {
            "teams distribute parallel for" => Place::CombinedLoop,
            "teams distribute simd" => Place::Simd,
            _ => Place::Elsewhere,
        };
        self.add_reductions(&host, &mut this.inner, place, &mut this.construct);
        self.add_data_clauses(&host, &mut this);
        let statement = self.loop_statement(&mut this);
        self.target(directive, this.construct, statement)
    }

    fn target_parallel(&self, host: &Scope) -> Vec<Node> {
        let mut construct = Construct::default();
        let inner = self.start_parallel(host, &mut construct);
        let body = self.parallel_body(host, &inner, &mut construct);
        self.target("parallel", construct, braces(body))
    }

    fn teams_region(&self, host: &Scope) -> Vec<Node> {
        let mut team = Scope { rules: Rules::InTeams, is_on_host: false, ..host.clone() };
        let (clauses, mut body) = self.teams_clauses(&mut team, 99);
        let mut construct = Construct { clauses, ..Construct::default() };
        if self.chance(50) {
            self.add_reductions(host, &mut team, Place::Elsewhere, &mut construct);
        }
        if let Some(teams) = team.max_teams.filter(|_| self.uses(Feature::Counting, 20)) {
            body.push(self.head_count(teams, &["num_teams"], &mut construct));
        }
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            if self.chance(30) {
                let (variable, declaration) = self.declare(&team, None);
                body.push(declaration);
                team.readable.push(variable);
            }
            body.push(Node::Optional(self.team_statement(&team)));
        }
        self.target("teams", construct, braces(body))
    }

    fn team_statement(&self, team: &Scope) -> Vec<Node> {
        match self.below(10) {
            0 => vec![Node::Block(
                "if (omp_get_team_num() == 0)".into(),
                self.sequential_block(&team.nested()),
            )],
            1 | 2 => {
                let mut inner = team.nested();
                let (header, _, id) = self.strided_loop("team", &mut inner, self.trip_count(13));
                vec![Node::Block(header, [vec![id], self.sequential_block(&inner)].concat())]
            }
            3 | 4 => self.block_style(team),
            _ => {
                let directive = self.pick(&[
                    "distribute",
                    "distribute",
                    "distribute parallel for",
                    "distribute parallel for simd",
                ]);
                let mut this = self.start_loop(directive, team, None);
                if this.has("parallel") {
                    self.inherit_reductions(&mut this.inner, &mut this.construct);
                }
                if self.chance(20) {
                    self.add_private(team, &mut this, "private");
                }
                self.finish_loop(this)
            }
        }
    }

    /// The shape of ported CUDA: one parallel region whose threads share a tile and loop over blocks.
    fn block_style(&self, team: &Scope) -> Vec<Node> {
        let mut inner = Scope { level: 1, rules: Rules::Free, ..team.nested() };
        let mut construct = Construct::default();
        self.add_parallel_clauses(team, &mut inner, &mut construct);
        self.inherit_reductions(&mut inner, &mut construct);
        let (header, _, id) = self.strided_loop("team", &mut inner, self.trip_count(7));
        let (tile, declaration) = self.declare(team, Some(self.pick(&[1, 33, 64, 257])));
        construct.before.push(declaration);
        // Each block starts from fresh contents, whichever blocks its team ran before.
        let length = tile.length.unwrap_or(0);
        let reset = format!(
            "for (int e = omp_get_thread_num(); e < {length}; e += omp_get_num_threads()) {}[e] = {} + e;",
            tile.name,
            self.value(&inner)
        );
        let reset = define(&tile.name, reset);
        inner.readable.push(tile.clone());
        inner.writable.push(tile);
        let start = vec![id, pragma("barrier", &[]), reset, pragma("barrier", &[])];
        let mut body = std::mem::take(&mut construct.entry);
        body.push(Node::Block(header, [start, self.group_block(&inner)].concat()));
        let directive = pragma("parallel", &construct.clauses);
        construct.around(vec![directive], braces(body))
    }
}
