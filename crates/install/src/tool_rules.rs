//! An agent's rules on tools, for the agents in which an approval of ours could outrank them.

use policy::wildcard_match;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Action {
    Allow,
    Ask,
    Deny,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct ToolRules {
    /// What the agent puts before the name of each of our tools.
    pub prefix: &'static str,
    /// Each pattern matches whole tool names, with `*` for any text. The last match wins.
    pub rules: Vec<(String, Action)>,
}

impl ToolRules {
    /// Returns what the agent does with one of our tools, if a rule says.
    pub fn action(&self, tool: &str) -> Option<Action> {
        self.matching(tool).last()
    }

    /// Whether any denial matches one of our tools, even one that a later rule overrides.
    pub fn has_denial(&self, tool: &str) -> bool {
        self.matching(tool).any(|action| action == Action::Deny)
    }

    /// Whether a denial could match any tool of ours, including one that the user adds later.
    pub fn has_any_denial(&self) -> bool {
        self.rules.iter().any(|(pattern, action)| {
            let covers_prefix = pattern
                .split_once('*')
                .is_some_and(|(head, _)| self.prefix.starts_with(head));
            *action == Action::Deny && (covers_prefix || pattern.starts_with(self.prefix))
        })
    }

    /// Lists our tools that these rules deny and `other` does not. A pattern represents added tools.
    pub fn denials_lifted_by(&self, other: &Self) -> Vec<String> {
        let built_in = protocol::tools::all().iter().map(|tool| tool.name);
        let named = self
            .rules
            .iter()
            .filter_map(|(pattern, _)| pattern.strip_prefix(self.prefix));
        let added = named.filter(|name| built_in.clone().all(|tool| !wildcard_match(name, tool)));
        let denies = |rules: &Self, tool: &str| rules.action(tool) == Some(Action::Deny);
        let lifted = built_in
            .clone()
            .chain(added)
            .filter(|tool| denies(self, tool) && !denies(other, tool));
        lifted.map(str::to_owned).collect()
    }

    fn matching(&self, tool: &str) -> impl Iterator<Item = Action> {
        let name = format!("{}{tool}", self.prefix);
        self.rules
            .iter()
            .filter(move |(pattern, _)| wildcard_match(pattern, &name))
            .map(|(_, action)| *action)
    }
}
