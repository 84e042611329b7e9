//! The types that hold values with rules, and have none of their own.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::fmt::Debug;
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::{Fields, Report};
use crate::Secret;

/// Any number of values of one type.
pub trait Container {
    type Item: ?Sized;

    fn each(&self, report: &mut Report, check: impl Fn(&Self::Item, &mut Report));
}

impl<C: Container<Item: Fields> + ?Sized> Fields for C {
    const IS_WHOLE: bool = C::Item::IS_WHOLE;
    const MAY_HAVE_RULES: bool = C::Item::MAY_HAVE_RULES;

    #[inline]
    fn check(&self, report: &mut Report) {
        self.each(report, Fields::check);
    }
}

macro_rules! containers {
    ($([$($generics:tt)*] $ty:ty => |$this:ident| $items:expr, |$key:pat_param| $step:expr;)*) => {$(
        impl<$($generics)*> Container for $ty {
            type Item = T;

            #[inline]
            fn each(&self, report: &mut Report, check: impl Fn(&T, &mut Report)) {
                let $this = self;
                for ($key, item) in $items {
                    report.within(|| $step, |report| check(item, report));
                }
            }
        }
    )*};
}

macro_rules! wrappers {
    ($([$($generics:tt)*] $ty:ty,)*) => {
        containers!($([$($generics)*] $ty => |it| [((), &**it)], |_| None;)*);
    };
}

macro_rules! lists {
    ($([$($generics:tt)*] $ty:ty,)*) => {
        containers!($([$($generics)*] $ty => |it| it.iter().enumerate(), |index| Some(index.to_string());)*);
    };
}

/// Their order is not that of the JSON, so an item's place cannot be named.
macro_rules! sets {
    ($([$($generics:tt)*] $ty:ty,)*) => {
        containers!($([$($generics)*] $ty => |it| it.iter().enumerate(), |_| None;)*);
    };
}

macro_rules! maps {
    ($([$($generics:tt)*] $ty:ty,)*) => {
        containers!($([K: Debug, $($generics)*] $ty => |it| it, |key| Some(key_text(key));)*);
    };
}

/// A string, or a newtype of one, shows as what is between its quotes.
fn key_text(key: &dyn Debug) -> String {
    let text = format!("{key:?}");
    text.split_once('"')
        .and_then(|(_, rest)| rest.rsplit_once('"'))
        .map_or(&*text, |it| it.0)
        .to_owned()
}

wrappers! {
    [T: ?Sized] &T,
    [T: ?Sized] Box<T>,
    [T: ?Sized] Rc<T>,
    [T: ?Sized] Arc<T>,
    [T: ?Sized + ToOwned] Cow<'_, T>,
}
lists! {
    [T] [T],
    [T, const N: usize] [T; N],
    [T] Vec<T>,
    [T] VecDeque<T>,
    [T] LinkedList<T>,
    [T, S] IndexSet<T, S>,
}
sets! {
    [T] Option<T>,
    [T] BTreeSet<T>,
    [T] BinaryHeap<T>,
    [T, S] HashSet<T, S>,
}
maps! {
    [T] BTreeMap<K, T>,
    [T, S] HashMap<K, T, S>,
    [T, S] IndexMap<K, T, S>,
}
containers!([T] Secret<T> => |it| [((), it.expose())], |_| None;);

macro_rules! tuples {
    ($(($($ty:ident $index:tt),+))*) => {$(
        impl<$($ty: Fields),+> Fields for ($($ty,)+) {
            const IS_WHOLE: bool = $($ty::IS_WHOLE)&&+;

            fn check(&self, report: &mut Report) {
                $(report.within(|| Some($index.to_string()), |report| self.$index.check(report));)+
            }
        }
    )*};
}

tuples!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// A generic type can be gone through only if its arguments can, so the usual ones say that they hold nothing.
macro_rules! leaves {
    ($($ty:ty),*) => {$(
        impl Fields for $ty {
            const MAY_HAVE_RULES: bool = false;

            #[inline]
            fn check(&self, _: &mut Report) {}
        }
    )*};
}

leaves!((), bool, char, str, String, f32, f64, serde_json::Value, uuid::Uuid);
leaves!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

/// A type that holds `Leaf`s some containers down. `Depth` is [`Here`], `Inside<Here>` and so on.
pub trait Holds<Depth> {
    type Leaf: ?Sized;

    fn leaves(&self, report: &mut Report, check: fn(&Self::Leaf, &mut Report));
}

pub struct Here;
pub struct Inside<Depth>(PhantomData<Depth>);

impl<T: ?Sized> Holds<Here> for T {
    type Leaf = T;

    fn leaves(&self, report: &mut Report, check: fn(&T, &mut Report)) {
        check(self, report);
    }
}

impl<Depth, C: Container<Item: Holds<Depth>> + ?Sized> Holds<Inside<Depth>> for C {
    type Leaf = <C::Item as Holds<Depth>>::Leaf;

    fn leaves(&self, report: &mut Report, check: fn(&Self::Leaf, &mut Report)) {
        self.each(report, |item, report| item.leaves(report, check));
    }
}
