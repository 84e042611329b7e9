//! Application state, injected by type.

use std::any::{Any, TypeId};
use std::ops::Deref;
use std::sync::Arc;

/// A value given to `Runtime::builder(…).state(…)`, injected into any capability that asks for its type.
#[derive(Debug, Default)]
pub struct State<T>(Arc<T>);

impl<T> State<T> {
    /// Wraps a value, to call a capability as a plain function or to share it with the rest of the application.
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> From<Arc<T>> for State<T> {
    fn from(shared: Arc<T>) -> Self {
        Self(shared)
    }
}

impl<T> Clone for State<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for State<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A type that a capability needs as state.
#[derive(Clone, Copy, Debug)]
pub struct StateType {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
}

impl StateType {
    pub(crate) fn of<T: Any>() -> Self {
        Self { id: TypeId::of::<T>(), name: std::any::type_name::<T>() }
    }
}

/// All of a runtime's state.
#[derive(Default)]
pub(crate) struct States(foldhash::HashMap<TypeId, Arc<dyn Any + Send + Sync>>);

impl States {
    pub(crate) fn insert<T: Any + Send + Sync>(&mut self, state: State<T>) {
        self.0.insert(TypeId::of::<T>(), state.0);
    }

    pub(crate) fn get<T: Any + Send + Sync>(&self) -> Option<State<T>> {
        Arc::clone(self.0.get(&TypeId::of::<T>())?).downcast().ok().map(State)
    }

    pub(crate) fn has(&self, needed: StateType) -> bool {
        self.0.contains_key(&needed.id)
    }
}
