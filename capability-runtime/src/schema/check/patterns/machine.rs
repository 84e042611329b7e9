//! Runs a [`Program`] by backtracking, and counts every step. `None` always means that it had to give up.

use fancy_regex::Assertion;

use super::program::{Instruction, Once, Program};

/// Bounds the memory of one match, at 32 bytes each.
const MOST_FRAMES: usize = 1 << 20;

/// Whether `program` matches anywhere in `text`. What that took is subtracted from `steps`.
pub(super) fn is_match(program: &Program, text: &str, steps: &mut usize) -> Option<bool> {
    let mut machine = Machine { program, text, steps, slots: Vec::new(), frames: Vec::new() };
    machine.spend(program.slots)?;
    machine.slots.resize(program.slots, None);
    let is_anchored = matches!(program.instructions[0], Instruction::Assert(Assertion::StartText));
    let starts = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    for start in starts.take(if is_anchored { 1 } else { usize::MAX }) {
        if machine.run(0, start)?.is_some() {
            return Some(true);
        }
    }
    Some(false)
}

/// What to do on the way back from a failure.
enum Frame {
    Restore {
        slot: usize,
        value: Option<usize>,
    },
    /// Go on from `at`, and then from each character nearer to `last`.
    Resume {
        next: usize,
        at: usize,
        last: usize,
    },
}

struct Machine<'a> {
    program: &'a Program,
    text: &'a str,
    steps: &'a mut usize,
    slots: Vec<Option<usize>>,
    frames: Vec<Frame>,
}

/// An instruction and a position in the text.
type Place = (usize, usize);

impl<'a> Machine<'a> {
    /// Where a match ends that starts with the instruction `next`, if there is one.
    fn run(&mut self, next: usize, at: usize) -> Option<Option<usize>> {
        let (base, mut place) = (self.frames.len(), Some((next, at)));
        while let Some((next, at)) = place {
            self.spend(1)?;
            if matches!(self.program.instructions[next], Instruction::Accept) {
                // Its choices are final, but its groups are undone if an earlier choice is.
                let frames = self.frames.split_off(base);
                self.spend(frames.len())?;
                self.frames
                    .extend(frames.into_iter().filter(|it| matches!(it, Frame::Restore { .. })));
                return Some(Some(at));
            }
            place = self.step(next, at)?.or_else(|| self.back(base));
        }
        Some(None)
    }

    /// Where one instruction leads, unless it fails.
    fn step(&mut self, index: usize, at: usize) -> Option<Option<Place>> {
        let next = index + 1;
        let onward = Some((next, at));
        Some(match self.program.instructions[index] {
            Instruction::Take { ref set, least, most, backwards } => {
                let (mut taken, mut end, mut shortest) = (0, at, at);
                while taken < most
                    && let Some((_, after)) =
                        self.read(end, backwards).filter(|it| set.contains(it.0))
                {
                    self.spend(1)?;
                    (taken, end) = (taken + 1, after);
                    if taken == least {
                        shortest = end;
                    }
                }
                if taken >= least {
                    // Going back tries the longest first.
                    self.keep(Frame::Resume { next, at: end, last: shortest })?;
                }
                None
            }
            Instruction::Again { group, any_case, backwards } => {
                let text = self.group(group).unwrap_or_default();
                self.spend(text.len())?;
                let take = |at, wanted: char| {
                    let (found, after) = self.read(at, backwards)?;
                    let is_same = found == wanted
                        || any_case && found.to_lowercase().eq(wanted.to_lowercase());
                    is_same.then_some(after)
                };
                let end = if backwards {
                    text.chars().try_rfold(at, take)
                } else {
                    text.chars().try_fold(at, take)
                };
                end.map(|end| (next, end))
            }
            Instruction::Assert(assertion) => onward.filter(|_| self.holds(assertion, at)),
            Instruction::OrElse(other) => {
                self.keep(Frame::Resume { next: other, at, last: at })?;
                onward
            }
            Instruction::Jump(to) => Some((to, at)),
            Instruction::Unless { group, to } => {
                self.group(group).map_or(Some((to, at)), |_| onward)
            }
            Instruction::Mark(slot) => {
                self.store(slot, Some(at))?;
                onward
            }
            Instruction::Clear(ref slots) => {
                slots.clone().try_for_each(|slot| self.store(slot, None))?;
                onward
            }
            Instruction::Repeat { count, least, most, greedy, exit } => {
                match self.slots[count].unwrap_or(0) {
                    done if done < least => onward,
                    done if done == most => Some((exit, at)),
                    _ => {
                        let (first, second) = if greedy { (next, exit) } else { (exit, next) };
                        self.keep(Frame::Resume { next: second, at, last: at })?;
                        Some((first, at))
                    }
                }
            }
            Instruction::Repeated { count, least, head } => {
                let done = self.slots[count].unwrap_or(0);
                self.store(count, Some(done + 1))?;
                // An optional round that took nothing would go on for ever.
                (done < least || self.slots[count + 1] != Some(at)).then_some((head, at))
            }
            Instruction::Once { kind, exit } => match (kind, self.run(next, at)?) {
                (Once::Atomic, Some(end)) => Some((exit, end)),
                (Once::Look, Some(_)) | (Once::LookNot, None) => Some((exit, at)),
                _ => None,
            },
            Instruction::Accept => None,
        })
    }

    /// Undoes all since the latest choice above `base`, and takes its other way.
    fn back(&mut self, base: usize) -> Option<Place> {
        while self.frames.len() > base {
            match self.frames.pop()? {
                Frame::Restore { slot, value } => self.slots[slot] = value,
                Frame::Resume { next, at, last } => {
                    let nearer = self.read(at, at > last).filter(|_| at != last);
                    self.frames.extend(nearer.map(|(_, at)| Frame::Resume { next, at, last }));
                    return Some((next, at));
                }
            }
        }
        None
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps.checked_sub(steps).map(|left| *self.steps = left)
    }

    fn keep(&mut self, frame: Frame) -> Option<()> {
        (self.frames.len() < MOST_FRAMES).then(|| self.frames.push(frame))
    }

    fn store(&mut self, slot: usize, value: Option<usize>) -> Option<()> {
        self.spend(1)?;
        let value = std::mem::replace(&mut self.slots[slot], value);
        self.keep(Frame::Restore { slot, value })
    }

    /// The character after `at`, or before it, and the position on its other side.
    fn read(&self, at: usize, backwards: bool) -> Option<(char, usize)> {
        if backwards {
            self.text[..at].chars().next_back().map(|it| (it, at - it.len_utf8()))
        } else {
            self.text[at..].chars().next().map(|it| (it, at + it.len_utf8()))
        }
    }

    fn holds(&self, assertion: Assertion, at: usize) -> bool {
        let [before, after] = [true, false].map(|backwards| Some(self.read(at, backwards)?.0));
        let is_word =
            |it: Option<char>| it.is_some_and(|it| it.is_ascii_alphanumeric() || it == '_');
        let ends_line = |it| matches!(it, None | Some('\n' | '\r' | '\u{2028}' | '\u{2029}'));
        match assertion {
            Assertion::StartText => before.is_none(),
            Assertion::EndText => after.is_none(),
            Assertion::StartLine { .. } => ends_line(before),
            Assertion::EndLine { .. } => ends_line(after),
            Assertion::WordBoundary => is_word(before) != is_word(after),
            // A program has no other assertion but this.
            _ => is_word(before) == is_word(after),
        }
    }

    fn group(&self, group: usize) -> Option<&'a str> {
        self.text.get(self.slots[2 * group]?..self.slots[2 * group + 1]?)
    }
}
