//! `search_book` keeps the bounds that its contract states.
#![allow(clippy::unwrap_used)]

use book::{CurrentBook, governance};
use capability_runtime::prelude::*;
use capability_runtime::testing::Harness;
use capability_runtime::{Reply, Stage};
use serde_json::{Value, json};

async fn search(book: CurrentBook, arguments: Value) -> Reply {
    let app = Harness::new(Runtime::builder(governance()).state(book)).unwrap();
    app.call(&Actor::user("reader"), Surface::Webmcp, "search_book", arguments).await
}

#[test]
fn the_snapshot_is_current() {
    capability_runtime::manifest::assert_snapshot(governance);
}

#[tokio::test]
async fn it_returns_at_most_ten_excerpts_of_at_most_180_characters_around_the_match() {
    let book = CurrentBook(format!("{}Élan{}\n\n", "ü".repeat(300), "ß".repeat(300)).repeat(12));
    let found: Value =
        search(book, json!({"query": "éLAN", "limit": 10})).await.unwrap().parse().unwrap();
    let excerpt = format!("{}Élan{}", "ü".repeat(60), "ß".repeat(116));
    let expected: Vec<_> = (1..=10).map(|n| json!({"paragraph": n, "excerpt": excerpt})).collect();
    assert_eq!(found, json!({"matches": expected}));
}

#[tokio::test]
async fn a_query_is_words_and_not_a_pattern() {
    let found = search(CurrentBook::sample(), json!({"query": ".*"})).await.unwrap();
    assert_eq!(found.json, r#"{"matches":[]}"#);
}

#[tokio::test]
async fn spaces_do_not_make_one_character_into_two() {
    let refused = search(CurrentBook::sample(), json!({"query": " a "})).await.unwrap_err();
    assert_eq!(refused.stage(), Stage::Domain);
}
