//! A pattern, as instructions for the [machine](super::machine).

use fancy_regex::{Assertion, Expr, LookAround};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, HirKind};

use super::dialect;

/// Each instruction goes on to the next unless it says otherwise. A slot holds a position or a count.
pub(super) enum Instruction {
    /// Takes from `least` to `most` characters of a set, and gives them back one at a time.
    Take {
        set: Set,
        least: usize,
        most: usize,
        backwards: bool,
    },
    /// Takes the text of a group again.
    Again {
        group: usize,
        any_case: bool,
        backwards: bool,
    },
    Assert(Assertion),
    /// Goes on, and comes back to try this instruction instead.
    OrElse(usize),
    Jump(usize),
    /// Jumps if the group has not matched.
    Unless {
        group: usize,
        to: usize,
    },
    /// Stores the position in a slot.
    Mark(usize),
    /// Empties these slots.
    Clear(std::ops::Range<usize>),
    /// Enters the body that follows, or jumps to `exit`. The slot `count` says how often it has been entered.
    Repeat {
        count: usize,
        least: usize,
        most: usize,
        greedy: bool,
        exit: usize,
    },
    /// Counts the body of the `Repeat` at `head`, and returns there. The slot after `count` has where it began.
    Repeated {
        count: usize,
        least: usize,
        head: usize,
    },
    /// Matches what follows, up to its `Accept`, at most once. Then jumps to `exit`.
    Once {
        kind: Once,
        exit: usize,
    },
    Accept,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Once {
    Look,
    LookNot,
    Atomic,
}

/// Sorted ranges of characters.
pub(super) struct Set(Vec<(char, char)>);

pub(super) struct Program {
    pub(super) instructions: Vec<Instruction>,
    /// Group `n` has the slots `2n` and `2n + 1`. Those of repetitions come after all the groups.
    pub(super) slots: usize,
}

impl Program {
    pub(super) fn of(pattern: &str) -> Result<Self, String> {
        let tree = Expr::parse_tree(&dialect::respell(pattern)?).map_err(|error| match error {
            // Its position is one in the respelt pattern.
            fancy_regex::Error::ParseError(_, cause) => cause.to_string(),
            other => other.to_string(),
        })?;
        let groups = groups(&tree.expr);
        let program = Self { instructions: Vec::new(), slots: 2 * (groups + 1) };
        let mut compiler = Compiler { program, groups };
        compiler.add(&tree.expr, 1, false)?;
        compiler.push(Instruction::Accept);
        Ok(compiler.program)
    }
}

fn groups(expr: &Expr) -> usize {
    usize::from(matches!(expr, Expr::Group(_))) + expr.children_iter().map(groups).sum::<usize>()
}

/// Each of `exprs` with the number of its first group.
fn numbered(exprs: &[Expr], mut group: usize) -> Vec<(&Expr, usize)> {
    let number = |expr| {
        let first = group;
        group += groups(expr);
        (expr, first)
    };
    exprs.iter().map(number).collect()
}

struct Compiler {
    program: Program,
    groups: usize,
}

impl Compiler {
    /// Adds `expr`, whose first group has the number `group`. Look-behind is matched `backwards`.
    fn add(&mut self, expr: &Expr, group: usize, backwards: bool) -> Result<(), String> {
        if let Some(set) = Set::of(expr)? {
            self.push(Instruction::Take { set, least: 1, most: 1, backwards });
            return Ok(());
        }
        match expr {
            Expr::Empty => {}
            Expr::Assertion(
                assertion @ (Assertion::StartText
                | Assertion::EndText
                | Assertion::StartLine { .. }
                | Assertion::EndLine { .. }
                | Assertion::WordBoundary
                | Assertion::NotWordBoundary),
            ) => self.push(Instruction::Assert(*assertion)),
            Expr::Concat(parts) => {
                let mut parts = numbered(parts, group);
                if backwards {
                    parts.reverse();
                }
                parts.into_iter().try_for_each(|(part, group)| self.add(part, group, backwards))?;
            }
            Expr::Alt(branches) => {
                let mut ends = Vec::new();
                for (index, (branch, group)) in numbered(branches, group).into_iter().enumerate() {
                    let choice = (index + 1 < branches.len()).then(|| self.reserve());
                    self.add(branch, group, backwards)?;
                    ends.extend(choice.map(|_| self.reserve()));
                    choice.into_iter().for_each(|at| self.fill(at, Instruction::OrElse));
                }
                ends.into_iter().for_each(|at| self.fill(at, Instruction::Jump));
            }
            Expr::Group(inner) => {
                self.push(Instruction::Mark(2 * group + usize::from(backwards)));
                self.add(inner, group + 1, backwards)?;
                self.push(Instruction::Mark(2 * group + usize::from(!backwards)));
            }
            &Expr::Backref { group, casei } if (1..=self.groups).contains(&group) => {
                self.push(Instruction::Again { group, any_case: casei, backwards });
            }
            &Expr::Repeat { ref child, lo: least, hi: most, greedy } => {
                if least > most {
                    return Err("a repetition's bounds run backwards".into());
                }
                if let Some(set) = Set::of(child)?.filter(|_| greedy) {
                    self.push(Instruction::Take { set, least, most, backwards });
                    return Ok(());
                }
                let count = self.program.slots;
                self.program.slots += 2;
                self.push(Instruction::Clear(count..count + 1));
                let head = self.reserve();
                self.push(Instruction::Mark(count + 1));
                self.push(Instruction::Clear(2 * group..2 * (group + groups(child))));
                self.add(child, group, backwards)?;
                self.push(Instruction::Repeated { count, least, head });
                self.fill(head, |exit| Instruction::Repeat { count, least, most, greedy, exit });
            }
            Expr::LookAround(inner, look) => {
                let is_not = matches!(look, LookAround::LookAheadNeg | LookAround::LookBehindNeg);
                let is_behind = matches!(look, LookAround::LookBehind | LookAround::LookBehindNeg);
                self.once(
                    if is_not { Once::LookNot } else { Once::Look },
                    inner,
                    group,
                    is_behind,
                )?;
            }
            Expr::AtomicGroup(inner) => self.once(Once::Atomic, inner, group, backwards)?,
            Expr::Conditional { condition, true_branch, false_branch }
                if let Expr::BackrefExistsCondition { group: tested, .. } = **condition
                    && (1..=self.groups).contains(&tested) =>
            {
                let test = self.reserve();
                self.add(true_branch, group, backwards)?;
                let end = self.reserve();
                self.fill(test, |to| Instruction::Unless { group: tested, to });
                self.add(false_branch, group + groups(true_branch), backwards)?;
                self.fill(end, Instruction::Jump);
            }
            _ => {
                return Err(
                    "it names a missing group, or is neither JavaScript's nor Python's".into()
                );
            }
        }
        Ok(())
    }

    fn once(
        &mut self,
        kind: Once,
        inner: &Expr,
        group: usize,
        backwards: bool,
    ) -> Result<(), String> {
        let start = self.reserve();
        self.add(inner, group, backwards)?;
        self.push(Instruction::Accept);
        self.fill(start, |exit| Instruction::Once { kind, exit });
        Ok(())
    }

    fn push(&mut self, instruction: Instruction) {
        self.program.instructions.push(instruction);
    }

    /// A place for an instruction that jumps forwards.
    fn reserve(&mut self) -> usize {
        self.push(Instruction::Accept);
        self.program.instructions.len() - 1
    }

    /// Has the instruction `at` a reserved place jump to whatever is added next.
    fn fill(&mut self, at: usize, instruction: impl FnOnce(usize) -> Instruction) {
        self.program.instructions[at] = instruction(self.program.instructions.len());
    }
}

impl Set {
    /// The characters of an expression that matches exactly one.
    fn of(expr: &Expr) -> Result<Option<Self>, String> {
        let (class, any_case) = match expr {
            Expr::Any { newline: true, .. } => ("(?s:.)".to_owned(), false),
            Expr::Any { .. } => (r"[^\n\r\x{2028}\x{2029}]".to_owned(), false),
            Expr::Literal { val, casei } if val.chars().count() == 1 => {
                (regex_syntax::escape(val), *casei)
            }
            Expr::Delegate { inner, casei } => (inner.clone(), *casei),
            _ => return Ok(None),
        };
        let parsed = ParserBuilder::new().case_insensitive(any_case).build().parse(&class);
        let ranges = match parsed.map_err(|_| "it has an unknown class of characters")?.kind() {
            HirKind::Class(Class::Unicode(class)) => {
                class.iter().map(|it| (it.start(), it.end())).collect()
            }
            HirKind::Literal(one) => {
                String::from_utf8_lossy(&one.0).chars().map(|it| (it, it)).collect()
            }
            // The only class that is neither is the empty one.
            _ => Vec::new(),
        };
        Ok(Some(Self(ranges)))
    }

    pub(super) fn contains(&self, character: char) -> bool {
        let index = self.0.partition_point(|&(_, last)| last < character);
        self.0.get(index).is_some_and(|&(first, _)| first <= character)
    }
}
