//! Token budgets, which are spent as bytes, and the pages that they allow.

use protocol::tools::{MAX_REPLY_BYTES, Paging};

/// Source code averages about this under the o200k tokenizer.
const BYTES_PER_TOKEN: f64 = 3.6;
/// This much of a reply is kept free for the line that says what was cut.
const NOTICE_BYTES: usize = 600;
const MIN_BYTES: usize = 120;

/// Returns the bytes that a reply's body may take, for the caller's `max` or a default, in tokens.
pub fn bytes(max: Option<usize>, default_tokens: usize) -> usize {
    ((max.unwrap_or(default_tokens) as f64 * BYTES_PER_TOKEN) as usize)
        .clamp(MIN_BYTES, MAX_REPLY_BYTES - NOTICE_BYTES)
}

/// The items of a list that a call asks for, and the bytes that they may take.
#[derive(Clone, Copy)]
pub struct Page {
    pub skip: usize,
    pub limit: usize,
    pub budget: usize,
}

impl Page {
    /// A `limit` of 0 counts as none, since some models fill in every parameter.
    pub fn new(paging: Paging, default_tokens: usize) -> Self {
        Self {
            skip: paging.skip.unwrap_or(0),
            limit: paging
                .limit
                .filter(|&limit| limit > 0)
                .unwrap_or(usize::MAX),
            budget: bytes(paging.max, default_tokens),
        }
    }

    pub fn select<I: IntoIterator>(self, items: I) -> impl Iterator<Item = I::Item> {
        items.into_iter().skip(self.skip).take(self.limit)
    }

    /// Names the call that gets the rest of `total` items after `shown`, or nothing at the end.
    pub fn next_call(self, shown: usize, total: usize) -> String {
        match self.skip.saturating_add(shown) {
            next if next < total => format!("; skip={next} gets the next"),
            _ => String::new(),
        }
    }
}

/// Divides `total` so that each gets what it wants, or else an equal share of what smaller ones left.
pub fn share(total: usize, wants: &[usize]) -> Vec<usize> {
    let mut order: Vec<_> = (0..wants.len()).collect();
    order.sort_by_key(|&index| wants[index]);
    let (mut shares, mut left) = (vec![0; wants.len()], total);
    for (done, index) in order.into_iter().enumerate() {
        shares[index] = wants[index].min(left / (wants.len() - done));
        left -= shares[index];
    }
    shares
}

/// Appends whole lines, at least one, until the next would make `text` longer than `budget`.
/// Returns how many it took.
pub fn push_lines(
    text: &mut String,
    budget: usize,
    lines: impl IntoIterator<Item = impl AsRef<str>>,
) -> usize {
    let mut taken = 0;
    for line in lines {
        if taken > 0 && text.len() + line.as_ref().len() >= budget {
            break;
        }
        text.extend([line.as_ref(), "\n"]);
        taken += 1;
    }
    taken
}

/// Prints a size in few tokens, as "870B", "12K" or "3.4M".
pub fn size(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes}B"),
        1000..1_000_000 => format!("{}K", (bytes + 500) / 1000),
        1_000_000..1_000_000_000 => format!("{:.1}M", bytes as f64 / 1e6),
        _ => format!("{:.1}G", bytes as f64 / 1e9),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_small_parts_leave_goes_to_large_ones() {
        assert_eq!(super::share(100, &[500, 10, 500]), [45, 10, 45]);
    }
}
