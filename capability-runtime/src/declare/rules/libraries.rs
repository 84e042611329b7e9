//! The code that names `validator` and `garde`. It is expanded only in a crate that depends on them.

/// Stands in for the traits of a crate that only shares a library's name. Nothing implements these.
pub mod absent {
    pub trait Validate {
        type Context;

        fn validate(&self) -> Result<(), Vec<(String, String)>>;
    }

    pub trait ValidateArgs<'a> {}
}

/// Declares `__Library<T, Depth>`, whose constants say how the given libraries check what a `T` holds.
#[doc(hidden)]
#[macro_export]
macro_rules! __libraries {
    ($($library:ident = $name:ident),*) => {
        struct __Library<T: ?::core::marker::Sized, D>(::core::marker::PhantomData<D>, ::core::marker::PhantomData<T>);
        impl<T: ?::core::marker::Sized, D> $crate::__private::NoRules<T> for __Library<T, D> {}
        $(const _: () = {
            #[allow(unused_imports)]
            use $crate::__private::{Holds, Rules, absent::*};
            const _: () = {
                #[allow(unused_imports)]
                use ::$name::*;
                $crate::__libraries!(@$library);
            };
        };)*
    };
    (@validator) => {
        #[allow(dead_code)]
        impl<D, T: Holds<D, Leaf: Validate> + ?::core::marker::Sized> __Library<T, D> {
            const VALIDATOR: Rules<T> = Rules {
                validator: ::core::option::Option::Some(|value, report| {
                    value.leaves(report, |leaf, report| report.validator(Validate::validate(leaf)));
                }),
                ..Rules::NONE
            };
        }
        #[allow(dead_code)]
        impl<D, T: Holds<D, Leaf: for<'a> ValidateArgs<'a>> + ?::core::marker::Sized> __Library<T, D> {
            const VALIDATOR_WITH_CONTEXT: Rules<T> = Rules { is_validated: true, ..Rules::NONE };
        }
    };
    (@garde) => {
        #[allow(dead_code)]
        impl<D, T> __Library<T, D>
        where
            T: Holds<D, Leaf: Validate<Context: ::core::default::Default>> + ?::core::marker::Sized,
        {
            const GARDE: Rules<T> = Rules {
                garde: ::core::option::Option::Some(|value, report| {
                    value.leaves(report, |leaf, report| {
                        if let ::core::result::Result::Err(errors) = Validate::validate(leaf) {
                            for (path, error) in errors.iter() {
                                report.garde(path, error);
                            }
                        }
                    });
                }),
                ..Rules::NONE
            };
        }
        #[allow(dead_code)]
        impl<D, T: Holds<D, Leaf: Validate> + ?::core::marker::Sized> __Library<T, D> {
            const GARDE_WITH_CONTEXT: Rules<T> = Rules { is_validated: true, ..Rules::NONE };
        }
    };
}

/// The rules of a type, or of what it holds up to two containers down. The deepest name their places best.
#[doc(hidden)]
#[macro_export]
macro_rules! __library_rules {
    ($ty:ty) => {{
        use $crate::__private::{Here as __Here, Inside as __Inside};
        $crate::__library_rules!($ty, __Inside<__Inside<__Here>>)
            .or($crate::__library_rules!($ty, __Inside<__Here>))
            .or($crate::__library_rules!($ty, __Here))
    }};
    ($ty:ty, $depth:ty) => {
        <__Library<$ty, $depth>>::VALIDATOR
            .or(<__Library<$ty, $depth>>::VALIDATOR_WITH_CONTEXT)
            .or(<__Library<$ty, $depth>>::GARDE)
            .or(<__Library<$ty, $depth>>::GARDE_WITH_CONTEXT)
    };
}
