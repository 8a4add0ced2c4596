//! Reads the block that macOS gives for `KERN_PROCARGS2`.

/// The block holds a count, the program's path, padding, the arguments, and then the environment.
pub(super) fn arguments(block: &[u8]) -> Option<Vec<u8>> {
    let (count, rest) = block.split_first_chunk()?;
    let words = rest.split_inclusive(|&byte| byte == 0).skip(1);
    let words = words.skip_while(|word| *word == b"\0");
    let arguments = words.take(u32::from_ne_bytes(*count) as usize);
    Some(arguments.flatten().copied().collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_path_the_padding_and_the_environment_are_left_out() {
        let words = b"/bin/claude\0\0\0\0claude\0\0two words\0KEY=value\0";
        let block = [&3u32.to_ne_bytes()[..], words].concat();
        assert_eq!(super::arguments(&block).unwrap(), b"claude\0\0two words\0");
    }
}
