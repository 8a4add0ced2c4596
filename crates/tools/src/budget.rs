//! Token budgets, spent as bytes.

use protocol::tools::MAX_REPLY_BYTES;

/// Source code averages about this under the o200k tokenizer.
const BYTES_PER_TOKEN: f64 = 3.6;
/// Kept free for the line that says what was cut.
const NOTICE_BYTES: usize = 600;
const MIN_BYTES: usize = 120;

/// The bytes that a reply's body may take, for the caller's `max` or the tool's default, in tokens.
pub fn bytes(max: Option<usize>, default_tokens: usize) -> usize {
    ((max.unwrap_or(default_tokens) as f64 * BYTES_PER_TOKEN) as usize)
        .clamp(MIN_BYTES, MAX_REPLY_BYTES - NOTICE_BYTES)
}

/// Divides `total` so that each gets what it wants, or else an equal share of what the modest ones left.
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

/// Appends whole lines until the next would make `text` longer than `room`. Returns how many it took.
pub fn push_lines(
    text: &mut String,
    room: usize,
    lines: impl IntoIterator<Item = impl AsRef<str>>,
) -> usize {
    let mut taken = 0;
    for line in lines {
        if taken > 0 && text.len() + line.as_ref().len() >= room {
            break;
        }
        text.push_str(line.as_ref());
        text.push('\n');
        taken += 1;
    }
    taken
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_small_parts_leave_goes_to_large_ones() {
        assert_eq!(super::share(100, &[500, 10, 500]), [45, 10, 45]);
    }
}
