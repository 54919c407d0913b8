//! Kernels that are little more than one reduction of a rare kind.

use super::loop_construct::Loop;
use super::reduction_item::{Kind, Reduction, Section};
use super::scope::Scope;
use super::{Feature, Generator, define, expect, pragma};
use crate::program::Node;

const FLOATS: [(&str, Kind); 2] = [("float", Kind::Float), ("double", Kind::Float)];

impl Generator {
    pub(super) fn reducing_kernel(&self, host: &Scope) -> Option<Vec<Node>> {
        let features =
            [Feature::LibraryName, Feature::Subnormal, Feature::DeviceVariable, Feature::AttachedPointer];
        let feature = Some(self.pick(&features)).filter(|&feature| self.uses(feature, 100))?;
        let directive =
            self.pick(&["teams distribute parallel for", "teams distribute parallel for", "parallel for"]);
        let mut host = host.clone();
        let clauses =
            if directive.starts_with("teams") { self.teams_clauses(&mut host, 40).0 } else { Vec::new() };
        let mut this = self.loop_over(directive, &host, vec![self.loop_header(self.pick(&[7, 129, 1031]))]);
        this.construct.clauses.extend(clauses);
        let update = match feature {
            Feature::AttachedPointer => self.attached_pointer(&host, &mut this),
            Feature::DeviceVariable => self.device_variable(&host, &mut this),
            _ if self.uses(Feature::ArrayReduction, 100) => self.long_array(feature, &host, &mut this),
            _ => return None,
        };
        let body = [std::mem::take(&mut this.construct.entry), vec![update]].concat();
        let statement = this.nest(body);
        Some(self.target(directive, this.construct, statement))
    }

    /// Long enough for the plugin to want atomics, which must act as the update does.
    fn long_array(&self, feature: Feature, host: &Scope, this: &mut Loop) -> Node {
        let mut reduction = match feature {
            Feature::Subnormal => Reduction::scalar(self.name("r"), ("float", Kind::Subnormal), "+"),
            _ => Reduction::scalar(self.name("r"), self.pick(&FLOATS), self.pick(&["min", "max"])),
        };
        reduction.section = Some(Section::fixed(self.pick(&[0, 1]), self.pick(&[67, 131])));
        self.maybe_update_by_function(&mut reduction, 100, &mut this.construct);
        self.declare_and_observe(&reduction, host, &mut this.construct);
        this.construct.clauses.push(reduction.clause());
        self.update(&reduction, &this.inner)
    }

    /// Reached through a pointer, and already on the device, which is where the total belongs.
    fn device_variable(&self, host: &Scope, this: &mut Loop) -> Node {
        let (variable, length) = (self.name("$_total"), self.pick(&[1, 1, 2, 8]));
        let number = self.pick(&[FLOATS[1], ("int", Kind::Signed), ("u64", Kind::Unsigned)]);
        let scalar = Reduction::scalar(self.name("r"), number, self.pick(&["+", "+", "max"]));
        let reduction = Reduction { section: Some(Section::fixed(0, length)), ..scalar };
        let (Reduction { name, c_type, .. }, construct) = (&reduction, &mut this.construct);
        construct.before.extend([
            Node::Global(variable.clone(), format!("{c_type} {variable}[{length}]"), "{-99}".into()),
            define(name, format!("{c_type} *{name} = {variable};")),
        ]);
        construct.clauses.push(reduction.clause());
        construct.results.push(reduction.item());
        let store = self.store(host, &reduction.bits(&format!("{variable}[e]")));
        construct.after.push(Node::Optional(vec![
            pragma("target update", &[format!("from({variable})")]),
            Node::Block(format!("for (int e = 0; e < {length}; e++)"), vec![store]),
        ]));
        self.update(&reduction, &this.inner)
    }

    /// The combiner follows a pointer in the original, which the same construct attaches to mapped data.
    fn attached_pointer(&self, host: &Scope, this: &mut Loop) -> Node {
        let (name, construct) = (self.name("r"), &mut this.construct);
        construct
            .before
            .push(define(&name, format!("long {name}_report = 5; Tally {name} = {{5, &{name}_report}};")));
        construct.clauses.push(format!("reduction(tally : {name})"));
        construct.maps.push(format!("{name}, {name}.report[0:1]"));
        construct.after.extend([
            self.store(host, &format!("{name}.count")),
            expect(&format!("{name}.report == &{name}_report && {name}_report == {name}.count")),
        ]);
        define(&name, format!("{name}.count += {} % 9;", self.value(&this.inner)))
    }
}
