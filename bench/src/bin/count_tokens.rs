//! Counts o200k tokens for the agent benchmarks: a JSON list of strings on
//! stdin gives a JSON list of their counts on stdout.

fn main() -> anyhow::Result<()> {
    let texts: Vec<String> = serde_json::from_reader(std::io::stdin().lock())?;
    let counts: Vec<usize> = texts
        .iter()
        .map(|text| bpe_openai::o200k_base().count(text.as_str()))
        .collect();
    println!("{}", serde_json::to_string(&counts)?);
    Ok(())
}
