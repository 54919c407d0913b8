//! Builds calls to the simulator's runtime.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};

use ompforge_sim_abi::PREFIX;

use crate::api::{Builder, Module, Type, Value, context};
use crate::ir::{self, c_string};

pub struct Runtime {
    pub module: Module,
    builder: Builder,
    exports: HashSet<String>,
    /// The instruction whose source line new calls carry.
    origin: Cell<Option<Value>>,
    lines: RefCell<HashMap<String, Value>>,
}

impl Runtime {
    pub fn new(module: Module, exports: HashSet<String>) -> Runtime {
        Runtime {
            module,
            builder: context().builder(),
            exports,
            origin: Cell::new(None),
            lines: RefCell::default(),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.exports.contains(&format!("{PREFIX}{name}"))
    }

    pub fn before(&self, instruction: Value) -> Builder {
        self.origin.set(Some(instruction));
        self.builder.move_before(instruction);
        self.builder
    }

    pub fn before_at_line_of(&self, instruction: Value, origin: Option<Value>) -> Builder {
        let builder = self.before(instruction);
        self.origin.set(origin);
        builder
    }

    pub fn after(&self, instruction: Value) -> Builder {
        self.before_at_line_of(
            instruction.next_instruction().expect("it is no terminator"),
            Some(instruction),
        )
    }

    pub fn start_function(&self, function: Value) -> Builder {
        self.origin.set(None);
        self.builder.move_to_end(context().append_block(function, ir::UNNAMED));
        self.builder.set_location(None);
        self.builder
    }

    /// Calls an export of the runtime at the builder's position.
    pub fn call(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        self.call_external(&format!("{PREFIX}{name}"), result, &[arguments, &[self.line()]].concat())
    }

    pub fn call_external(&self, symbol: &str, result: Type, arguments: &[Value]) -> Value {
        let symbol = c_string(symbol);
        let declare = || {
            let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
            self.module.add_function(symbol.as_ptr(), ir::signature(result, &parameters))
        };
        let function = self.module.function_named(symbol.as_ptr()).unwrap_or_else(declare);
        self.builder.invoke(function, result, arguments)
    }

    fn line(&self) -> Value {
        let Some(line) = self.origin.get().and_then(Value::source_line) else { return ir::pointer().zero() };
        *self.lines.borrow_mut().entry(line).or_insert_with_key(|line| self.module.add_string(line))
    }
}
