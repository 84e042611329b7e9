//! Catalogues of 10, 300 and 3,000 annotated functions.

use benches::governed::with_policies;
use capability_runtime::prelude::*;

macro_rules! catalogue {
    ($module:ident, $size:literal) => {
        pub fn $module() -> Governance {
            with_policies(Governance::new(capabilities![crate::catalogues::$module]))
        }

        mod $module {
            seq_macro::seq!(N in 0..$size {
                /// Price an order for one customer, in the smallest unit of the currency.
                #[capability_runtime::capability(side_effect = "read", risk = "low", expose(mcp, ai_sdk))]
                async fn quote_~N(order: benches::work::Order) -> benches::work::Quote {
                    benches::work::quote(order)
                }
            });
        }
    };
}

catalogue!(ten, 10);
catalogue!(hundreds, 300);
#[cfg(not(debug_assertions))]
catalogue!(thousands, 3000);
// A debug build is only ever linted, which 3,000 more functions would slow down.
#[cfg(debug_assertions)]
catalogue!(thousands, 1);
