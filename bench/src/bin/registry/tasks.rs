//! What a scripted model asks of the users tools. Every interface gets the same script.

pub struct Task {
    pub kind: &'static str,
    pub question: &'static str,
    /// Each call is an endpoint with its input, and takes one turn.
    pub calls: &'static [(&'static str, Option<&'static str>)],
    /// The last result must contain this text.
    pub evidence: &'static str,
    pub answer: &'static str,
}

pub const TASKS: [Task; 8] = [
    Task {
        kind: "count",
        question: "How many users are there?",
        calls: &[("count", None)],
        evidence: "20",
        answer: "20",
    },
    Task {
        kind: "look up by id",
        question: "What is the name of user 8?",
        calls: &[("get", Some("8"))],
        evidence: "coral-lynx",
        answer: "coral-lynx",
    },
    Task {
        kind: "look up by name",
        question: "What is the id of indigo-otter?",
        calls: &[("search", Some("indigo-otter"))],
        evidence: "14:",
        answer: "14",
    },
    Task {
        kind: "list",
        question: "List the users, and tell me who is last.",
        calls: &[("list", None)],
        evidence: "20:olive-wren",
        answer: "olive-wren",
    },
    Task {
        kind: "cross-reference",
        question: "In which city is olive-heron?",
        calls: &[("search", Some("olive-heron")), ("get", Some("17"))],
        evidence: "Osaka",
        answer: "Osaka",
    },
    Task {
        kind: "cross-reference twice",
        question: "Which otters live in the same city as amber-lynx?",
        calls: &[
            ("search", Some("amber-lynx")),
            ("get", Some("3")),
            ("in_city", Some("Lisbon")),
        ],
        evidence: "coral-otter",
        answer: "coral-otter",
    },
    Task {
        kind: "filter",
        question: "How many users have wren in their name?",
        calls: &[("search", Some("wren"))],
        evidence: "20:olive-wren",
        answer: "4",
    },
    Task {
        kind: "piped",
        question: "Which city has the fewest users?",
        calls: &[("cities", None)],
        evidence: "Lisbon:6",
        answer: "Lisbon",
    },
];
