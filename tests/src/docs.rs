//! The manual's Rust examples, compiled as doctests.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {
        $(#[doc = include_str!(concat!("../../", $path))] mod $name {})*
    };
}

pages! {
    readme: "README.md",
    models: "docs/models.md",
    operating: "docs/operating.md",
    schemas: "docs/schemas.md",
    bounds: "docs/bounds.md",
    mcp: "docs/mcp.md",
    tokens: "docs/tokens.md",
    http: "docs/http.md",
    guide: "docs/guide.md",
    browser: "docs/browser.md",
    outside: "docs/outside.md",
    policies: "docs/policies.md",
    testing: "docs/testing.md",
    attribute: "docs/attribute.md",
    manifest: "docs/manifest.md",
    console: "docs/console.md",
    views: "docs/views.md",
}
