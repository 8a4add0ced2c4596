//! Changes that are noted beside a text, so that each costs its own size and not the text's.
//!
//! The unchanged text is called the base, and its offsets stay valid through every change.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use super::{Splice, common_affixes};

/// A view puts this line between its windows, so that nothing without it matches across two.
pub(crate) const SEPARATOR: char = '\0';
const MIN_MARGIN_BYTES: usize = 128;

#[derive(Default)]
pub(crate) struct Overlay {
    /// The key is the start of the range, which is never empty. No two ranges overlap.
    splices: BTreeMap<usize, Splice>,
    /// The changes add this many bytes to the base.
    pub growth: isize,
}

/// Some windows of the changed text, one after another.
pub(crate) struct View<'a> {
    pub text: Cow<'a, str>,
    segments: Vec<Segment>,
}

struct Segment {
    view: Range<usize>,
    base: Range<usize>,
    is_changed: bool,
}

impl Overlay {
    /// Takes the changes out, in order.
    pub fn take(&mut self) -> Vec<Splice> {
        std::mem::take(self).splices.into_values().collect()
    }

    /// Extends a range of the base over any change that holds one of its ends.
    pub fn widen(&self, Range { start, end }: Range<usize>) -> Range<usize> {
        let holder = |at| {
            let (_, splice) = self.splices.range(..at).next_back()?;
            (at < splice.range.end).then_some(&splice.range)
        };
        holder(start).map_or(start, |it| it.start)..holder(end).map_or(end, |it| it.end)
    }

    /// Shows the ascending ranges `cores` of the base, each with margins that are `wide_enough`.
    pub fn view<'a>(
        &self,
        base: &'a str,
        cores: impl IntoIterator<Item = Range<usize>>,
        wide_enough: impl Fn(&str) -> bool,
    ) -> View<'a> {
        let (mut windows, mut spent) = (Vec::<Range<usize>>::new(), 0);
        for core in cores {
            let mut window = self.with_margins(base, core, &wide_enough);
            spent += window.len();
            if spent > base.len() {
                return self.join(base, std::slice::from_ref(&(0..base.len())));
            }
            while let Some(last) = windows.pop_if(|last| last.end >= window.start) {
                window = last.start.min(window.start)..last.end.max(window.end);
            }
            windows.push(window);
        }
        self.join(base, &windows)
    }

    fn with_margins(
        &self,
        base: &str,
        core: Range<usize>,
        wide_enough: impl Fn(&str) -> bool,
    ) -> Range<usize> {
        let widen =
            |start, end| self.widen(base.floor_char_boundary(start)..base.ceil_char_boundary(end));
        let Range { start, end } = widen(core.start, core.end);
        let margin = |within: &dyn Fn(usize) -> Range<usize>| {
            let mut reach = MIN_MARGIN_BYTES;
            loop {
                let margin = within(reach);
                let is_all = margin.len() < reach;
                if is_all || wide_enough(&self.join(base, std::slice::from_ref(&margin)).text) {
                    return margin;
                }
                reach *= 2;
            }
        };
        let before = margin(&|reach| widen(start.saturating_sub(reach), start));
        before.start..margin(&|reach| widen(end, end + reach)).end
    }

    fn join<'a>(&self, base: &'a str, windows: &[Range<usize>]) -> View<'a> {
        let mut view = View {
            text: Cow::Borrowed(""),
            segments: Vec::new(),
        };
        for (index, window) in windows.iter().enumerate() {
            if index > 0 {
                view.text.to_mut().extend(['\n', SEPARATOR, '\n']);
            }
            let mut copied = window.start;
            for (_, Splice { range, new }) in self.splices.range(window.clone()) {
                view.push(base[copied..range.start].into(), copied..range.start, false);
                view.push(new.clone().into(), range.clone(), true);
                copied = range.end;
            }
            view.push(base[copied..window.end].into(), copied..window.end, false);
        }
        view
    }

    /// Applies splices of a current view's text, which are in order and replace something. Returns
    /// the ranges of the base that they changed.
    pub fn apply(&mut self, view: &View, splices: Vec<Splice>) -> Vec<Range<usize>> {
        let (text, mut changed) = (&*view.text, Vec::new());
        let mut splices = splices.into_iter().map(|it| narrowed(text, it)).peekable();
        while let Some(first) = splices.peek() {
            let (start, base_start) = view.start_edge(first.range.start);
            let (mut end, mut base_end) = view.end_edge(first.range.end);
            let (mut new, mut copied) = (String::new(), start);
            while let Some(next) = splices.next_if(|next| next.range.start < end) {
                new.extend([&text[copied..next.range.start], &next.new]);
                copied = next.range.end;
                (end, base_end) = view.end_edge(copied);
            }
            new.push_str(&text[copied..end]);
            self.growth += new.len() as isize - (end - start) as isize;
            let range = base_start..base_end;
            let absorbed = self.splices.extract_if(range.clone(), |_, _| true);
            absorbed.for_each(drop);
            changed.push(range.clone());
            self.splices.insert(base_start, Splice { range, new });
        }
        changed
    }
}

/// Drops what a splice leaves as it is, so that neighbours which share context stay apart. It
/// still replaces at least one character.
fn narrowed(text: &str, Splice { range, new }: Splice) -> Splice {
    let old = &text[range.clone()];
    let (head, tail) = common_affixes(old.as_bytes(), new.as_bytes());
    let mut start = old.floor_char_boundary(head);
    let mut end = old.ceil_char_boundary(old.len() - tail);
    match start {
        _ if start < end => {}
        0 => end = old.ceil_char_boundary(1),
        _ => start = old.floor_char_boundary(start - 1),
    }
    let new = &new[start..new.len() - (old.len() - end)];
    Splice::new(range.start + start..range.start + end, new)
}

impl<'a> View<'a> {
    fn push(&mut self, text: Cow<'a, str>, base: Range<usize>, is_changed: bool) {
        let view = self.text.len()..self.text.len() + text.len();
        self.text += text;
        self.segments.push(Segment {
            view,
            base,
            is_changed,
        });
    }

    /// Returns the offset in the view of an offset in the base that no change holds.
    pub fn position(&self, base: usize) -> usize {
        let index = self.segments.partition_point(|it| it.base.end <= base);
        let segment = self.segments.get(index);
        segment.map_or(self.text.len(), |it| {
            it.view.start + base.saturating_sub(it.base.start)
        })
    }

    /// Returns the offset in the base of the byte at `at`, or of the change that holds it.
    pub fn base_offset(&self, at: usize) -> usize {
        self.start_edge(at).1
    }

    /// Moves `at` to the start of any change that holds it, and gives its offset in the base too.
    fn start_edge(&self, at: usize) -> (usize, usize) {
        match self.segment(at) {
            it if it.is_changed => (it.view.start, it.base.start),
            it => (at, it.base.start + at.saturating_sub(it.view.start)),
        }
    }

    fn end_edge(&self, at: usize) -> (usize, usize) {
        match self.segment(at - 1) {
            it if it.is_changed => (it.view.end, it.base.end),
            it => (at, it.base.start + at - it.view.start),
        }
    }

    fn segment(&self, at: usize) -> &Segment {
        &self.segments[self.segments.partition_point(|it| it.view.end <= at)]
    }
}
