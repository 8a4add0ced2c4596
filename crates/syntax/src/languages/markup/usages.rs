//! Tells what each occurrence of a name in a page means: in its scripts, its styles and its markup.

use super::page::{Embedded, Page};
use super::tags::Flavor;
use super::template::Template;
use crate::parser::Parsed;
use crate::prefilter::last_word;
use crate::usage::{NameRole, Usage};

/// A Vue template names the keys of these options, and of what these functions return.
const VUE_OPTIONS: [&str; 4] = ["components", "directives", "methods", "computed"];
const VUE_FUNCTIONS: [&str; 2] = ["setup", "data"];

pub fn find(text: &str, page: Page, flavor: Flavor, offsets: &[usize]) -> Parsed<Vec<Usage>> {
    let mut all = Template::new(text, flavor, &page.events).usages(offsets)?;
    let (mut is_markup, mut top_level) = (vec![true; offsets.len()], None);
    for embedded in &page.embedded {
        let (bytes, source) = (&embedded.bytes, &text[embedded.bytes.clone()]);
        let [first, end] =
            [bytes.start, bytes.end].map(|at| offsets.partition_point(|&it| it < at));
        let inner = Vec::from_iter(offsets[first..end].iter().map(|it| it - bytes.start));
        let usages = embedded.parser.usages(source, &inner)?;
        for (index, (mut usage, offset)) in (first..).zip(usages.into_iter().zip(inner)) {
            if let Some(local) = &mut usage.local {
                local.offset += bytes.start;
                if local.scope.end == usize::MAX {
                    top_level = Some(local.clone());
                } else {
                    local.scope = bytes.start + local.scope.start..bytes.start + local.scope.end;
                }
            }
            if embedded.is_style {
                usage.role = role_in_style(embedded, source, offset)?;
            } else if flavor == Flavor::Vue
                && usage.role == NameRole::Shorthand
                && is_given_to_template(embedded, source, offset)?
            {
                usage.role = NameRole::Plain;
            }
            (all[index], is_markup[index]) = (usage, embedded.is_style);
        }
    }
    for (usage, _) in all.iter_mut().zip(is_markup).filter(|it| it.1) {
        usage.local = usage.local.take().or(top_level.clone());
    }
    Ok(all)
}

/// A style shares no names with a script, except through Vue's `v-bind`.
fn role_in_style(style: &Embedded, source: &str, offset: usize) -> Parsed<NameRole> {
    let (before, rest) = source.split_at(offset);
    let has_prefix = ["--", "$", "@", "."].iter().any(|it| rest.starts_with(it));
    let is_bound = before
        .trim_end_matches(['\'', '"', ' '])
        .ends_with("v-bind(");
    let word = rest
        .split(|it: char| !it.is_alphanumeric() && !"-_".contains(it))
        .next();
    let is_own = || {
        let mut symbols = style.parser.symbols(source)?.symbols.into_iter();
        Ok(symbols.any(|it| it.kind.is_definition() && Some(&it.name[..]) == word))
    };
    Ok(match has_prefix || is_bound || is_own()? {
        true => NameRole::Plain,
        false => NameRole::Text,
    })
}

/// Returns whether the template uses the key at `offset`, which must then change with its value.
fn is_given_to_template(script: &Embedded, source: &str, offset: usize) -> Parsed<bool> {
    let mut depth = 0;
    let opener = source[..offset].rfind(|it| {
        depth += i32::from(it == '}') - i32::from(it == '{');
        depth < 0
    });
    let before = source[..opener.unwrap_or(0)].trim_end_matches([':', '(', ' ', '\t']);
    if last_word(before) != "return" && !before.ends_with("=>") {
        return Ok(VUE_OPTIONS.contains(&last_word(before)));
    }
    let symbols = script.parser.symbols(source)?.symbols;
    let around = symbols
        .iter()
        .filter(|it| it.kind.is_callable() && it.bytes.contains(&offset));
    let innermost = around.max_by_key(|it| it.bytes.start);
    Ok(innermost.is_some_and(|it| VUE_FUNCTIONS.contains(&&it.name[..])))
}
