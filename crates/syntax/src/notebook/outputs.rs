//! Turns a cell's outputs into the text that a reader would see.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::strings::decode;
use crate::data::json::string_body;
use crate::data::tree::Tree;

/// A result is shown in the first of these types that it has.
const TEXT_TYPES: [&str; 5] = [
    "text/plain",
    "text/markdown",
    "text/latex",
    "application/json",
    "text/html",
];

/// A cell's outputs, in order.
#[derive(Clone, Debug, Default)]
pub struct Outputs {
    /// The text has no colours, and a line such as `[image/png, 12K]` for what is not text.
    pub text: String,
    /// These bytes of the notebook hold pictures. [`Outputs::base64`] decodes the JSON of one.
    pub images: Vec<Range<usize>>,
}

/// A notebook's JSON, parsed down to the types of its outputs.
pub(super) struct Json<'a> {
    pub text: &'a str,
    pub tree: &'a Tree,
}

impl<'a> Json<'a> {
    /// Returns the node of a key. Of several, the last counts, as it does for Jupyter.
    pub fn get(&self, object: Option<usize>, key: &str) -> Option<usize> {
        let keys = self.tree.children(object);
        keys.filter(|&at| self.tree.nodes[at].name == key).last()
    }

    pub fn value_bytes(&self, at: usize) -> Range<usize> {
        let node = &self.tree.nodes[at];
        let value = self.text[node.head_end..node.bytes.end].trim_start();
        node.bytes.end - value.len()..node.bytes.end
    }

    pub fn value(&self, at: usize) -> &'a str {
        &self.text[self.value_bytes(at)]
    }

    pub fn string(&self, object: usize, key: &str) -> Option<String> {
        decode(self.value(self.get(Some(object), key)?))
    }

    pub fn entries(&self, object: usize, key: &str) -> Vec<usize> {
        let found = self.get(Some(object), key).into_iter();
        found.flat_map(|at| self.tree.children(Some(at))).collect()
    }
}

impl Outputs {
    pub(super) fn of(json: &Json, cell: usize) -> Self {
        let mut outputs = Self::default();
        for output in json.entries(cell, "outputs") {
            let field = |key| json.string(output, key).unwrap_or_default();
            match field("output_type").as_str() {
                "stream" => outputs.push(&field("text")),
                "error" => {
                    let frames = json.entries(output, "traceback").into_iter();
                    let frames = Vec::from_iter(frames.filter_map(|at| decode(json.value(at))));
                    outputs.push(&match frames.is_empty() {
                        true => format!("{}: {}", field("ename"), field("evalue")),
                        false => frames.join("\n"),
                    });
                }
                _ => outputs.push_bundle(json, &json.entries(output, "data")),
            }
        }
        for attachment in json.entries(cell, "attachments") {
            outputs.push_bundle(json, &Vec::from_iter(json.tree.children(Some(attachment))));
        }
        outputs
    }

    /// Returns the base64 text of one of `images`, given its bytes of the notebook.
    pub fn base64(value: &str) -> Option<String> {
        Some(decode(value)?.split_whitespace().collect())
    }

    /// Adds one result, which the notebook holds in several media types.
    fn push_bundle(&mut self, json: &Json, bundle: &[usize]) {
        let media_type = |at: usize| {
            let name = &json.tree.nodes[at].name;
            string_body(name).unwrap_or(name)
        };
        let find = |wanted: &str| bundle.iter().copied().find(|&at| media_type(at) == wanted);
        let shown = TEXT_TYPES.into_iter().filter_map(find).map(|at| {
            let value = json.value(at);
            (at, decode(value).unwrap_or_else(|| value.to_owned()))
        });
        // Python's `<Markdown object>` says nothing that the next type does not.
        let shown = Vec::from_iter(shown);
        let is_placeholder = |text: &str| {
            let is_object = text.trim_end().ends_with("object>") || text.contains(" at 0x");
            text.starts_with('<') && is_object && !text.contains("</")
        };
        let shown = (shown.iter().find(|(_, text)| !is_placeholder(text))).or(shown.first());
        self.push(shown.map_or("", |(_, text)| text));
        for &at in bundle {
            let (name, bytes) = (media_type(at), json.value_bytes(at));
            if !TEXT_TYPES.contains(&name) {
                self.push(&format!("[{name}, {}K]", bytes.len().div_ceil(1000)));
            }
            if matches!(
                name,
                "image/png" | "image/jpeg" | "image/gif" | "image/webp"
            ) {
                self.images.push(bytes);
            }
        }
    }

    /// Adds text as a terminal would leave it, where a carriage return starts a line again.
    fn push(&mut self, text: &str) {
        static ESCAPES: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").expect("a valid pattern"));
        for line in ESCAPES.replace_all(text, "").lines() {
            let last = line.rsplit('\r').find(|it| !it.is_empty());
            self.text.extend([last.unwrap_or_default(), "\n"]);
        }
    }
}
