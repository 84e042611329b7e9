//! One annotated function, as constant data.

use std::time::Duration;

use futures_util::future::BoxFuture;

use super::arguments::{Arguments, Lent};
use super::check::Check;
use super::input::{self, Packing};
use super::link::Origin;
use super::parameter::{Slot, Supplied};
use super::rules;
use crate::approval::Preview;
use crate::contract::{Network, Terms};
use crate::handler::{Handler, Input, Output, Work};
use crate::schema::{Broken, InputSchema, Layout, OutputSchema, Reach, SchemaError, SchemaFn};
use crate::state::StateType;
use crate::{Call, Gate, Result, Risk, SideEffect, Surface};

/// Everything that `#[capability]` knows about a function. The fields are public for generated code only.
#[doc(hidden)]
pub struct Declaration {
    pub origin: Origin,
    pub file: &'static str,
    pub line: u32,
    pub stated: Stated,
    pub slots: &'static [Slot],
    pub packing: Option<Packing>,
    pub output: (SchemaFn, Reach),
    pub validate: Option<Check<()>>,
    pub preview: Option<Check<Preview>>,
    pub run: Run,
}

/// The attribute's values: [`Terms`] in a form that costs a build no code.
pub struct Stated {
    pub id: &'static str,
    pub title: Option<&'static str>,
    pub version: Option<&'static str>,
    pub description: &'static str,
    pub side_effect: SideEffect,
    pub risk: Risk,
    pub expose: &'static [Surface],
    pub tags: &'static [&'static str],
    pub scope: Option<&'static str>,
    pub network: Network,
    pub approval: Gate,
    pub ungated: Option<&'static str>,
    pub summary: Option<&'static str>,
    pub timeout_ms: Option<u64>,
    pub idempotent: bool,
    pub idempotency_key: Option<&'static str>,
    pub retry: u32,
    pub max_output_bytes: Option<usize>,
}

impl Stated {
    /// What an absent key means. Generated code always sets the four required ones.
    pub const ABSENT: Self = Self {
        id: "",
        title: None,
        version: None,
        description: "",
        side_effect: SideEffect::Destructive,
        risk: Risk::Critical,
        expose: &[],
        tags: &[],
        scope: None,
        network: Network::Allowed,
        approval: Gate::None,
        ungated: None,
        summary: None,
        timeout_ms: None,
        idempotent: false,
        idempotency_key: None,
        retry: 0,
        max_output_bytes: None,
    };
}

/// The shim that calls the function.
#[derive(Clone, Copy)]
pub enum Run {
    Async(fn(Arguments) -> BoxFuture<'static, Result<Output>>),
    Blocking(fn(Arguments) -> Result<Output>),
    /// A method of a view, which the mounted UI calls.
    Mounted,
}

/// Boxes a shim's future. The compiler quotes the line of the bound, and with it the advice.
pub fn boxed<'a, T, F>(future: F) -> BoxFuture<'a, Result<T>>
where
    F: Future<Output = Result<T>> + 'a,
    F: Send, // Drop that value before the `.await`, or use a `Send` type, such as `Arc` for `Rc`.
{
    Box::pin(future)
}

impl Declaration {
    pub(crate) fn terms(&self) -> Terms {
        let stated = &self.stated;
        Terms {
            id: stated.id.to_owned(),
            outside: None,
            title: stated.title.map(str::to_owned),
            version: stated.version.map(str::to_owned),
            description: stated.description.trim().to_owned(),
            side_effect: stated.side_effect,
            risk: stated.risk,
            expose: stated.expose.iter().copied().collect(),
            tags: stated.tags.iter().copied().map(str::to_owned).collect(),
            scope: stated.scope.map(str::to_owned),
            network: stated.network,
            approval: stated.approval,
            ungated: stated.ungated.map(str::to_owned),
            summary: stated.summary.map(str::to_owned),
            validates: self.validate.is_some(),
            previews: self.preview.is_some(),
            timeout: stated.timeout_ms.map(Duration::from_millis),
            idempotent: stated.idempotent,
            idempotency_key: stated.idempotency_key.map(str::to_owned),
            retry: stated.retry,
            max_output_bytes: stated.max_output_bytes,
        }
    }

    /// Where it is written, as `file:line`.
    pub(crate) fn location(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    /// The state that it asks for.
    pub(crate) fn states(&self) -> Vec<StateType> {
        let state = |slot: &Slot| match slot {
            Slot::Injected(state) => state.map(|state| state()),
            Slot::Plain(..) => None,
        };
        self.slots.iter().filter_map(state).collect()
    }

    pub(crate) fn input_schema(&self) -> Result<InputSchema, Vec<SchemaError>> {
        let parameters: Vec<_> = self.plain().map(|it| it.parameter).collect();
        InputSchema::of(&parameters, self.validate.is_some(), &|text, layout| {
            let decoded = crate::contain::now(|| Ok(input::decode(text, self, layout)?));
            decoded.map(drop).map_err(|error| error.to_string())
        })
    }

    pub(crate) fn output_schema(&self) -> Result<OutputSchema, Vec<SchemaError>> {
        OutputSchema::of(self.output.0, self.output.1)
    }

    pub(crate) fn handler(&'static self, layout: Layout) -> Box<dyn Handler> {
        let has_rules = self.plain().any(|supplied| supplied.rules.is_some());
        Box::new(Function { declaration: self, layout, has_rules })
    }

    pub(super) fn plain(&self) -> impl Iterator<Item = &'static Supplied> + use<> {
        self.slots.iter().filter_map(|slot| match slot {
            Slot::Plain(supplied) => Some(supplied),
            Slot::Injected(_) => None,
        })
    }
}

/// A declaration whose input schema has settled its layout.
struct Function {
    declaration: &'static Declaration,
    layout: Layout,
    has_rules: bool,
}

impl Function {
    fn check<'a, T: Send + 'a>(
        &self,
        check: Check<T>,
        input: &'a Input,
        call: &'a Call,
    ) -> BoxFuture<'a, Result<T>> {
        match Lent::new(input, self.declaration.packing.as_ref(), call) {
            Ok(lent) => check(lent),
            Err(error) => Box::pin(std::future::ready(Err(error))),
        }
    }
}

impl Handler for Function {
    fn decode(&self, arguments: &str) -> Result<Input, serde_json::Error> {
        input::decode(arguments, self.declaration, self.layout)
    }

    fn broken_rules(&self, input: &Input) -> Vec<Broken> {
        let mut all = Vec::new();
        if !self.has_rules {
            return all;
        }
        let values = match &self.declaration.packing {
            Some(packing) => (packing.lend)(input).unwrap_or_default(),
            None => vec![&**input],
        };
        for (supplied, value) in self.declaration.plain().zip(values) {
            for mut broken in rules::broken(supplied.rules, value) {
                if self.layout == Layout::Named {
                    broken.path.insert(0, supplied.parameter.name.to_owned());
                }
                all.push(broken);
            }
        }
        all
    }

    fn validate<'a>(
        &'a self,
        input: &'a Input,
        call: &'a Call,
    ) -> Option<BoxFuture<'a, Result<()>>> {
        Some(self.check(self.declaration.validate?, input, call))
    }

    fn preview<'a>(
        &'a self,
        input: &'a Input,
        call: &'a Call,
    ) -> Option<BoxFuture<'a, Result<Preview>>> {
        Some(self.check(self.declaration.preview?, input, call))
    }

    fn run(&self, input: Input, text: &str, call: &Call) -> Result<Work> {
        let arguments = Arguments::new(input, self.declaration.packing.as_ref(), call)?;
        Ok(match self.declaration.run {
            Run::Async(run) => Work::Async(run(arguments)),
            Run::Blocking(run) => Work::Blocking(Box::new(move || run(arguments))),
            Run::Mounted => crate::view::deliver(arguments, text, call)?,
        })
    }
}
