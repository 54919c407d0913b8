//! How many teams and threads there are: as the runtime says, and as they count themselves.

use super::loop_construct::Loop;
use super::scope::{Rules, Scope};
use super::{Construct, Feature, Generator, braces, define, expect, expect_by, pragma};
use crate::program::Node;

const THREAD_CLAUSES: [&str; 2] = ["thread_limit", "num_threads"];

fn counter(name: &str) -> Node {
    define(name, format!("int {name} = 0;"))
}

impl Generator {
    pub(super) fn queries(&self, scope: &Scope) -> Vec<Node> {
        let level = scope.level;
        let threads = match level {
            0 => "omp_get_thread_num() == 0 && omp_get_num_threads() == 1 && !omp_in_parallel()",
            _ => "omp_get_thread_num() >= 0 && omp_get_thread_num() < omp_get_num_threads()",
        };
        let checks = [
            threads,
            threads,
            &format!("omp_get_level() == {level}"),
            &format!("omp_get_active_level() <= {level} && !omp_in_parallel() == !omp_get_active_level()"),
            &format!("omp_get_team_size({level}) == omp_get_num_threads()"),
            &format!("omp_get_team_size(z) == 1 && omp_get_team_size({level} + 1) == -1"),
            &format!("omp_get_ancestor_thread_num({level}) == omp_get_thread_num()"),
            "omp_get_team_num() < omp_get_num_teams()",
            "omp_get_num_threads() <= omp_get_thread_limit() && omp_get_max_threads() >= 1",
        ];
        match self.chance(10) {
            true => vec![expect_by(
                &["thread_limit"],
                &format!("omp_get_thread_limit() <= {}", scope.thread_limit),
            )],
            false => vec![expect(self.pick(&checks))],
        }
    }

    /// Ahead of a region without `num_threads`, `omp_get_max_threads` bounds its size.
    pub(super) fn forecast_threads(&self, construct: &mut Construct) {
        let most = self.name("most");
        construct.before.push(define(&most, format!("int {most} = omp_get_max_threads();")));
        construct.entry.push(expect(&format!("omp_get_num_threads() <= {most}")));
    }

    /// One kernel asks how large a region can be, as if to size a buffer, and a later one opens the region.
    pub(super) fn probing_kernels(&self) -> Vec<Node> {
        let [most, limit, used] = ["most", "limit", "used"].map(|stem| self.name(stem));
        let launch = |directive, results: &[&String], body| {
            let construct = Construct {
                before: results.iter().map(|name| counter(name)).collect(),
                results: results.iter().map(|name| name.to_string()).collect(),
                ..Construct::default()
            };
            self.target(directive, construct, braces(body))
        };
        let ask = [(&most, "max_threads"), (&limit, "thread_limit")];
        let ask = ask.map(|(name, query)| define(name, format!("{name} = omp_get_{query}();")));
        let tell = define(&used, format!("if (omp_get_thread_num() == 0) {used} = omp_get_num_threads();"));
        let region = match self.chance(50) {
            true => launch("parallel", &[&used], vec![tell]),
            false => launch("", &[&used], vec![pragma("parallel", &[]), braces(vec![tell])]),
        };
        let checks = [&most, &limit].map(|bound| expect(&format!("{used} >= 1 && {used} <= {bound}")));
        [launch("", &[&most, &limit], ask.into()), region, checks.into()].concat()
    }

    /// Checks that the threads that run are exactly those that the queries speak of.
    pub(super) fn census(&self, outer: &Scope, construct: &mut Construct) -> Node {
        let (sum, count) = (self.name("ids"), self.name("threads"));
        construct.before.extend([counter(&sum), counter(&count)]);
        construct.after.push(self.store(outer, &format!("2 * {sum} == {count} * ({count} + 1)")));
        construct.results.extend([sum.clone(), count.clone()]);
        Node::Optional(vec![
            pragma("atomic", &[]),
            Node::Line(format!("{sum} += omp_get_thread_num() + 1;")),
            Node::Line(format!("if (omp_get_thread_num() == 0) {count} = omp_get_num_threads();")),
        ])
    }

    /// Each team or thread adds one to a reduction, which needs no query.
    pub(super) fn head_count(&self, most: u64, clauses: &[&'static str], construct: &mut Construct) -> Node {
        let heads = self.name("heads");
        construct.before.push(counter(&heads));
        construct.clauses.push(format!("reduction(+ : {heads})"));
        construct.results.push(heads.clone());
        construct.after.push(expect_by(clauses, &format!("{heads} >= 1 && {heads} <= {most}")));
        define(&heads, format!("{heads} += 1;"))
    }

    pub(super) fn count_threads(&self, inner: &Scope, construct: &mut Construct) -> Node {
        self.head_count(inner.max_threads, &THREAD_CLAUSES, construct)
    }

    /// Each team or thread takes a ticket in its first iteration.
    pub(super) fn maybe_take_tickets(&self, this: &mut Loop, percent: u64) {
        let (most, clauses) = match (this.directive, this.inner.max_teams) {
            ("teams distribute", Some(teams)) => (teams, &["num_teams"][..]),
            ("parallel for", _) => (this.inner.max_threads, &THREAD_CLAUSES[..]),
            _ => return,
        };
        if this.inner.rules != Rules::Free || !self.uses(Feature::Counting, percent) {
            return;
        }
        let (tickets, ticket) = (self.name("tickets"), self.name("ticket"));
        let construct = &mut this.construct;
        construct.before.extend([counter(&tickets), define(&ticket, format!("int {ticket} = -1;"))]);
        construct.clauses.push(format!("firstprivate({ticket})"));
        construct.maps.push(tickets.clone());
        let take = vec![pragma("atomic capture", &[]), Node::Line(format!("{ticket} = {tickets}++;"))];
        construct.entry.push(Node::Optional(vec![Node::Block(format!("if ({ticket} < 0)"), take)]));
        construct.after.push(expect_by(clauses, &format!("{tickets} <= {most}")));
    }

    /// Teams count themselves around a loop that is long enough for the plugin to want more of them.
    pub(super) fn counting_kernel(&self, host: &Scope) -> Vec<Node> {
        let mut team = Scope { rules: Rules::InTeams, is_on_host: false, ..host.clone() };
        let (clauses, _) =
            self.teams_clauses(&mut team, if host.setting("num_teams").is_some() { 0 } else { 100 });
        let has_region = self.chance(40);
        let by_ticket = self.chance(50);
        let directive = if by_ticket { "teams distribute" } else { "distribute" };
        let mut this = self.loop_over(directive, &team, vec![self.plain_header(self.pick(&[257, 1031]))]);
        self.maybe_take_tickets(&mut this, 100);
        let mut body = std::mem::take(&mut this.construct.entry);
        if has_region {
            let mut inner = self.loop_over("parallel for", &this.inner, vec![self.plain_header(3)]);
            let work =
                [std::mem::take(&mut inner.construct.entry), vec![self.store(&inner.inner, "1")]].concat();
            body.push(Node::Optional(vec![pragma("parallel for", &[]), inner.nest(work)]));
        }
        body.push(self.store(&this.inner, &this.index));
        let statement = this.nest(body);
        let mut construct = this.construct;
        construct.clauses.extend(clauses);
        if by_ticket {
            return self.target(directive, construct, statement);
        }
        let count =
            self.head_count(team.max_teams.expect("a clause or a setting"), &["num_teams"], &mut construct);
        self.target("teams", construct, braces(vec![count, pragma(directive, &[]), statement]))
    }
}
