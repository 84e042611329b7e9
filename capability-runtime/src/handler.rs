//! The code behind a contract, with its types erased so that the call path is compiled once.

use std::any::Any;

use futures_util::future::BoxFuture;

use crate::approval::Preview;
use crate::schema::Broken;
use crate::{Call, Content, Result};

/// A decoded input. For an annotated function it holds the handle's `Input` type.
pub type Input = Box<dyn Any + Send + Sync>;

/// A result as the handler serialized it, before it is checked against the contract.
pub struct Output {
    pub(crate) json: String,
    pub(crate) content: Vec<Content>,
    /// The `validator` and `garde` rules that the value broke.
    pub(crate) broken: Vec<Broken>,
}

/// A run of a handler that has not started yet.
pub enum Work {
    /// Polled on the runtime.
    Async(BoxFuture<'static, Result<Output>>),
    /// Run on a thread that may block.
    Blocking(Box<dyn FnOnce() -> Result<Output> + Send>),
}

/// What the call path needs from the code behind a contract. Any method may panic; the path contains it.
pub(crate) trait Handler: Send + Sync {
    /// Decodes arguments that have passed the input schema.
    fn decode(&self, arguments: &str) -> Result<Input, serde_json::Error>;

    /// The `validator` and `garde` rules that a decoded input breaks.
    fn broken_rules(&self, _input: &Input) -> Vec<Broken> {
        Vec::new()
    }

    /// The domain rules, if the contract declares any.
    fn validate<'a>(
        &'a self,
        _input: &'a Input,
        _call: &'a Call,
    ) -> Option<BoxFuture<'a, Result<()>>> {
        None
    }

    /// What an approver sees, if the contract declares it.
    fn preview<'a>(
        &'a self,
        _input: &'a Input,
        _call: &'a Call,
    ) -> Option<BoxFuture<'a, Result<Preview>>> {
        None
    }

    /// Prepares the run. None of the application's code runs until the work is polled or called.
    ///
    /// `arguments` is the text that `input` was decoded from.
    fn run(&self, input: Input, arguments: &str, call: &Call) -> Result<Work>;
}
