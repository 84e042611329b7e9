use capability_runtime::capabilities;

fn main() {
    let _ = capabilities![];
}
