//! One narrow capability: an agent may search the book that is open, and do nothing else.

use capability_runtime::contract::Network;
use capability_runtime::prelude::*;
use regex::RegexBuilder;

const MOST_MATCHES: u8 = 10;
/// In characters.
const LONGEST_EXCERPT: usize = 180;
/// How many characters of an excerpt may come before the match.
const LEAD_IN: usize = 60;

/// The book that is open. No argument names a book, so no call can reach another.
pub struct CurrentBook(pub String);

impl CurrentBook {
    /// A very short story, written for this example.
    pub fn sample() -> Self {
        Self(include_str!("book.txt").to_owned())
    }
}

/// What to look for.
#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// The words to find, in any case. At least two characters.
    #[schemars(length(max = 100))]
    pub query: String,
    /// The most matches to return. The default is 5.
    #[schemars(range(min = 1, max = MOST_MATCHES))]
    pub limit: Option<u8>,
}

/// What was found. A result past these bounds would be withheld, whatever the code did.
#[derive(Serialize, JsonSchema)]
pub struct Found {
    /// One for each paragraph that has the words, in the book's order.
    #[schemars(length(max = MOST_MATCHES))]
    pub matches: Vec<Match>,
}

/// One place in the book.
#[derive(Serialize, JsonSchema)]
pub struct Match {
    /// The paragraph's number, from 1.
    pub paragraph: usize,
    /// The text around the words.
    #[schemars(length(max = LONGEST_EXCERPT))]
    pub excerpt: String,
}

/// Search the book that the reader has open, and return short excerpts. It cannot read any other book.
#[capability(
    side_effect = "read",
    risk = "low",
    expose(mcp, webmcp),
    version = "1",
    scope = "current-book",
    network = "forbidden",
    summary = "Search for {query}",
    validate = is_worth_searching
)]
pub fn search_book(book: State<CurrentBook>, search: Search) -> Result<Found> {
    let words =
        RegexBuilder::new(&regex::escape(search.query.trim())).case_insensitive(true).build()?;
    let matches = (1..).zip(book.0.split("\n\n")).filter_map(|(paragraph, text)| {
        let before = text[..words.find(text)?.start()].chars().count();
        let excerpt =
            text.trim_end().chars().skip(before.saturating_sub(LEAD_IN)).take(LONGEST_EXCERPT);
        Some(Match { paragraph, excerpt: excerpt.collect() })
    });
    Ok(Found { matches: matches.take(search.limit.unwrap_or(5).into()).collect() })
}

fn is_worth_searching(_: &CurrentBook, search: &Search) -> Result<()> {
    if search.query.trim().chars().count() < 2 {
        return Err(Error::domain("Search for at least two characters."));
    }
    Ok(())
}

/// The whole declared contract. It grants no fallback, so every `dom` and `visual` proposal is denied.
pub fn governance() -> Governance {
    Governance::new(capabilities![crate]).policy("offline-reads-of-this-book", |request| {
        let terms = request.capability().terms();
        let is_narrow = terms.side_effect.is_read_only()
            && terms.network == Network::Forbidden
            && terms.scope.as_deref() == Some("current-book");
        if is_narrow {
            Verdict::Allow
        } else {
            Verdict::deny("Agents may only read the current book, offline.")
        }
    })
}
