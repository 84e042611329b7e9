use capability_runtime::Capability;

struct Refund;

fn governs<C: Capability>() {}

fn main() {
    governs::<Refund>();
}
