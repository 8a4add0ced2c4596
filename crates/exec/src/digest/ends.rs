//! Keeps the first and the last items of a sequence of any length.

use std::collections::VecDeque;

pub(super) struct Ends<T> {
    /// Each end holds items of at least this weight.
    capacity: usize,
    head: Vec<T>,
    head_weight: usize,
    tail: VecDeque<(T, usize)>,
    tail_weight: usize,
    has_gap: bool,
}

impl<T> Ends<T> {
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            head: Vec::new(),
            head_weight: 0,
            tail: VecDeque::new(),
            tail_weight: 0,
            has_gap: false,
        }
    }

    pub fn push(&mut self, item: T, weight: usize) {
        if self.head_weight <= self.capacity {
            self.head_weight += weight;
            return self.head.push(item);
        }
        self.tail_weight += weight;
        self.tail.push_back((item, weight));
        while let Some((_, dropped)) = self
            .tail
            .pop_front_if(|(_, oldest)| self.tail_weight - *oldest > self.capacity)
        {
            self.tail_weight -= dropped;
            self.has_gap = true;
        }
    }

    /// Returns the weight of the whole sequence, unless some of it was dropped.
    pub fn whole_weight(&self) -> Option<usize> {
        (!self.has_gap).then_some(self.head_weight + self.tail_weight)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.head.iter().chain(self.tail.iter().map(|it| &it.0))
    }
}
