//! Which regular expressions a provider can be sent.
//!
//! Providers compile a `pattern` with engines of their own, strict or not, and refuse the whole request over
//! one that they cannot. So only the syntax that JavaScript, Python and Rust share is sent as a keyword.

use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{
    AssertionKind, Ast, ClassSet, ClassSetItem, GroupKind, HexLiteralKind, Literal, LiteralKind,
    SpecialLiteralKind,
};

pub(super) fn is_portable(pattern: &str) -> bool {
    // The parser refuses look-around and back-references, and bounds the depth.
    Parser::new().parse(pattern).is_ok_and(|ast| is_plain(&ast))
}

fn is_plain(ast: &Ast) -> bool {
    match ast {
        Ast::Empty(_) | Ast::Dot(_) | Ast::ClassPerl(_) => true,
        Ast::Flags(_) | Ast::ClassUnicode(_) => false,
        Ast::Literal(literal) => is_plain_literal(literal),
        Ast::Assertion(assertion) => {
            matches!(assertion.kind, AssertionKind::StartLine | AssertionKind::EndLine)
        }
        Ast::ClassBracketed(class) => {
            matches!(&class.kind, ClassSet::Item(item) if is_plain_member(item))
        }
        Ast::Repetition(repeated) => {
            !matches!(*repeated.ast, Ast::Repetition(_) | Ast::Assertion(_))
                && is_plain(&repeated.ast)
        }
        Ast::Group(group) => {
            let has_flags = group.flags().is_some_and(|flags| !flags.items.is_empty());
            let has_name = matches!(group.kind, GroupKind::CaptureName { .. });
            !has_flags && !has_name && is_plain(&group.ast)
        }
        Ast::Alternation(either) => either.asts.iter().all(is_plain),
        Ast::Concat(sequence) => sequence.asts.iter().all(is_plain),
    }
}

fn is_plain_member(item: &ClassSetItem) -> bool {
    match item {
        ClassSetItem::Empty(_) | ClassSetItem::Perl(_) => true,
        ClassSetItem::Ascii(_) | ClassSetItem::Unicode(_) | ClassSetItem::Bracketed(_) => false,
        ClassSetItem::Literal(literal) => is_plain_literal(literal),
        ClassSetItem::Range(range) => {
            is_plain_literal(&range.start) && is_plain_literal(&range.end)
        }
        ClassSetItem::Union(union) => union.items.iter().all(is_plain_member),
    }
}

fn is_plain_literal(literal: &Literal) -> bool {
    match literal.kind {
        LiteralKind::Verbatim => !literal.c.is_control(),
        LiteralKind::Octal
        | LiteralKind::HexBrace(_)
        | LiteralKind::HexFixed(HexLiteralKind::UnicodeLong)
        | LiteralKind::Special(SpecialLiteralKind::Bell) => false,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::is_portable;

    #[test]
    fn the_syntax_that_every_engine_has_is_portable() {
        for pattern in [
            "",
            r"^[a-z0-9_.-]{1,64}$",
            r"^(?:\+|00)\d+?(x\d*)?$",
            r"^https?:\/\/[^\s/]+\.é|\t\x41\u00e9",
            r"\\p\{L\}\(\?=",
        ] {
            assert!(is_portable(pattern), "{pattern}");
        }
    }

    #[test]
    fn any_other_syntax_is_not() {
        let patterns = r"\p{L} [\P{Cc}a] \pL ^(?!\.)a a(?=b) (?<=a)b (a)\1 (?<n>a) (?P<n>a) \k<n> (?i)a (?i:a)
            [[:alpha:]] [a&&b] [a[b]] [\w-.] \u{1F600} [\x{1}-z] \U0001F600 \a \Aa\z \ba a++ ^* \0 (";
        for pattern in patterns.split_whitespace().chain(["a\nb"]) {
            assert!(!is_portable(pattern), "{pattern}");
        }
    }
}
