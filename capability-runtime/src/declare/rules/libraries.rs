//! The code that names `validator` and `garde`. It is expanded only in a crate that depends on them.

/// Declares `__Library<T, Depth>`, whose constants say how the given libraries check what a `T` holds.
#[doc(hidden)]
#[macro_export]
macro_rules! __libraries {
    ($($library:ident = $name:ident),*) => {
        struct __Library<T: ?::core::marker::Sized, D>(::core::marker::PhantomData<D>, ::core::marker::PhantomData<T>);
        impl<T: ?::core::marker::Sized, D> $crate::__private::NoRules<T> for __Library<T, D> {}
        $(const _: () = {
            use $crate::__private::{Holds, Rules};
            use ::core::option::Option::{None, Some};
            $crate::__libraries!(@$library $name);
        };)*
    };
    (@validator $validator:ident) => {
        impl<D, T: Holds<D, Leaf: ::$validator::Validate> + ?::core::marker::Sized> __Library<T, D> {
            const VALIDATOR: Rules<T> = Rules::of_library([
                Some(|value, report| {
                    value.leaves(report, |leaf, report| report.validator(::$validator::Validate::validate(leaf)));
                }),
                None,
            ]);
        }
        impl<D, T: Holds<D, Leaf: for<'a> ::$validator::ValidateArgs<'a>> + ?::core::marker::Sized> __Library<T, D> {
            const VALIDATOR_WITH_CONTEXT: Rules<T> = Rules::of_library([None, None]);
        }
    };
    (@garde $garde:ident) => {
        impl<D, T> __Library<T, D>
        where
            T: Holds<D, Leaf: ::$garde::Validate<Context: ::core::default::Default>> + ?::core::marker::Sized,
        {
            // Unlike `validate`, this method is the same in every version that is supported.
            const GARDE: Rules<T> = Rules::of_library([
                None,
                Some(|value, report| {
                    value.leaves(report, |leaf, report| {
                        let (context, mut errors) = (::core::default::Default::default(), ::$garde::Report::new());
                        ::$garde::Validate::validate_into(leaf, &context, &mut ::$garde::Path::empty, &mut errors);
                        for (path, error) in errors.iter() {
                            report.garde(path, error);
                        }
                    });
                }),
            ]);
        }
        impl<D, T: Holds<D, Leaf: ::$garde::Validate> + ?::core::marker::Sized> __Library<T, D> {
            const GARDE_WITH_CONTEXT: Rules<T> = Rules::of_library([None, None]);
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
