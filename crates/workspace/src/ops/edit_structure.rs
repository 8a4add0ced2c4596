//! Tells the editor about the parts of notebooks and data files.

use std::path::Path;

use edit::{Item, ReplaceGuard, Structure, StructuredFile, StructuredPlan};

use crate::Request;

pub(super) struct Structures<'a> {
    pub request: &'a Request<'a>,
    pub guard: Option<ReplaceGuard<'a>>,
}

impl Structure for Structures<'_> {
    fn covers(&self, path: &str) -> bool {
        syntax::has_keys(Path::new(path))
    }

    /// A notebook is JSON too, so what is none of its cells may be one of its keys.
    fn plan(&self, file: &StructuredFile, items: &[(usize, &Item)]) -> StructuredPlan {
        let mut plan = match syntax::is_notebook(file.location.path.as_path()) {
            true => self.request.plan_cells(file, items, self.guard),
            false => StructuredPlan::default(),
        };
        plan.taken.sort_unstable();
        let rest = items
            .iter()
            .filter(|it| plan.taken.binary_search(&it.0).is_err());
        let keys = (self.request).plan_keys(file, &Vec::from_iter(rest.copied()), self.guard);
        plan.taken.extend(keys.taken);
        plan.splices.extend(keys.splices);
        plan.failures.extend(keys.failures);
        plan.inexact |= keys.inexact;
        plan
    }
}
