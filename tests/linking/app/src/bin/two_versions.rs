//! A name that fits two versions of a package must not admit the wrong one.

use billing_old as _;
use capability_runtime::capabilities;

fn main() {
    assert_eq!(capabilities![billing].ids().count(), 0);
    println!("ok: a name that fits two linked versions admits neither");
}
