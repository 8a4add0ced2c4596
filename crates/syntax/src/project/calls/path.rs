//! Finds how one symbol reaches another, by searching from both ends.

use foldhash::HashMap;
use vfs::RelPath;

use super::graph::{Call, Graph};
use super::reader::Gaps;
use crate::project::context::{Definition, Project, Result};

const MAX_STEPS: usize = 16;
const MAX_FILES: usize = 1000;
/// A path of certain steps is preferred to one that goes by name, if it is at most this much longer.
const MAX_DETOUR: usize = 2;

pub struct CallPath {
    /// The list is `None` if no path was found, and empty if both ends are one symbol.
    pub steps: Option<Vec<Call>>,
    /// What could hide a path, when none was found.
    pub gaps: Gaps,
}

type Key = (RelPath, usize);

/// The search from one end.
struct Side {
    /// Maps each symbol that was reached to the call that led to it.
    reached: HashMap<Key, Option<Call>>,
    frontier: Vec<Definition>,
    steps: usize,
    gaps: Gaps,
}

impl Side {
    fn new(ends: &[Definition]) -> Self {
        Self {
            reached: ends.iter().map(|it| (it.key(), None)).collect(),
            frontier: ends.to_vec(),
            steps: 0,
            gaps: Gaps::default(),
        }
    }

    fn advance(&mut self, mut calls: Vec<Call>, far_end: fn(&Call) -> Option<&Definition>) {
        self.steps += 1;
        self.frontier.clear();
        calls.sort_by_key(|it| !it.is_certain);
        for call in calls {
            if let Some(next) = far_end(&call).cloned()
                && !self.reached.contains_key(&next.key())
            {
                self.reached.insert(next.key(), Some(call));
                self.frontier
                    .extend(Some(next).filter(Definition::passes_calls_on));
            }
        }
    }

    /// Returns the calls between `key` and this side's end, starting at `key`.
    fn trail(&self, key: &Key, near_end: fn(&Call) -> Option<&Definition>) -> Vec<Call> {
        let call_at = |key: &Key| self.reached.get(key)?.clone();
        std::iter::successors(call_at(key), |it| call_at(&near_end(it)?.key())).collect()
    }
}

const CALLER: fn(&Call) -> Option<&Definition> = |it| it.caller.as_ref();
const CALLEE: fn(&Call) -> Option<&Definition> = |it| Some(&it.callee);

impl Project<'_> {
    /// Returns a shortest path of calls from any of `from` to any of `to`.
    pub fn call_path(&self, from: &[Definition], to: &[Definition]) -> Result<CallPath> {
        let mut graph = Graph::new(self, MAX_FILES, true);
        let found = search(&mut graph, from, to, MAX_STEPS, false)?;
        if let Some(steps) = (found.steps.as_ref()).filter(|it| it.iter().any(|it| !it.is_certain))
        {
            let certain = search(&mut graph, from, to, steps.len() + MAX_DETOUR, true)?;
            if certain.steps.is_some() {
                return Ok(certain);
            }
        }
        Ok(found)
    }
}

fn search(
    graph: &mut Graph,
    from: &[Definition],
    to: &[Definition],
    max_steps: usize,
    only_certain: bool,
) -> Result<CallPath> {
    let (mut ahead, mut behind) = (Side::new(from), Side::new(to));
    let mut known = HashMap::<_, Vec<_>>::default();
    let remember = |known: &mut HashMap<_, Vec<_>>, symbols: &[Definition]| {
        for it in symbols {
            known
                .entry(it.called_as().to_owned())
                .or_default()
                .push(it.clone());
        }
    };
    remember(&mut known, to);
    loop {
        if let Some(steps) = meeting(&ahead, &behind) {
            return Ok(CallPath {
                steps: Some(steps),
                gaps: Gaps::default(),
            });
        }
        // Only the search backwards sees every mention, so only it can prove that there is no path.
        let is_over =
            behind.frontier.is_empty() && (behind.gaps.is_empty() || ahead.frontier.is_empty());
        if is_over || ahead.steps + behind.steps >= max_steps {
            let names = behind.frontier.iter().map(|it| it.symbol.name.clone());
            behind.gaps.unfollowed.extend(names);
            return Ok(CallPath {
                steps: None,
                gaps: behind.gaps,
            });
        }
        let counts = |it: &Call| it.is_certain || !only_certain;
        // The first step is forwards, since the symbol to reach may be called everywhere.
        let is_forward = !ahead.frontier.is_empty()
            && (ahead.steps == 0
                || behind.frontier.is_empty()
                || ahead.frontier.len() < behind.frontier.len());
        if is_forward {
            let mut calls = Vec::new();
            for caller in &ahead.frontier {
                calls.extend(graph.calls_from(caller, &known, &mut ahead.gaps)?);
            }
            calls.retain(counts);
            ahead.advance(calls, CALLEE);
        } else {
            let mut calls = graph.calls_to(&behind.frontier, &mut behind.gaps)?;
            calls.retain(counts);
            behind.advance(calls, CALLER);
            remember(&mut known, &behind.frontier);
        }
    }
}

/// Returns the shortest path through a symbol that both sides have reached, with the fewest guesses.
fn meeting(ahead: &Side, behind: &Side) -> Option<Vec<Call>> {
    let shared = ahead
        .reached
        .keys()
        .filter(|it| behind.reached.contains_key(it));
    let paths = shared.map(|key| {
        let mut steps = ahead.trail(key, CALLER);
        steps.reverse();
        steps.extend(behind.trail(key, CALLEE));
        let guesses = steps.iter().filter(|it| !it.is_certain).count();
        ((steps.len(), guesses, key), steps)
    });
    paths.min_by_key(|it| it.0).map(|it| it.1)
}
