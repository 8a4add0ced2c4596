//! Asks the user, through the client, for a grant that a command lacked.
//!
//! Invariant: only a person's answer grants. A headless client cancels or declines, or accepts a form
//! that has no fields, so the form has a required one, with no default.

use std::collections::BTreeSet;
use std::path::PathBuf;

use config::{Home, StoredGrants};
use parking_lot::Mutex;
use policy::Grant;
use protocol::methods::mcp::{Content, ToolReply};
use rmcp::RoleServer;
use rmcp::model::{
    ClientResult, ElicitRequest, ElicitResult, ElicitationAction, InputRequest,
    InputRequiredResult, InputResponses, ServerRequest,
};
use rmcp::service::{Peer, RequestContext};
use serde_json::json;

const REQUEST_KEY: &str = "grant";
const FIELD: &str = "allow";
const YES: &str = "yes";
/// A client that never comes back with an answer leaves its reply here, so the oldest is dropped.
const MAX_WAITING: usize = 16;

pub(crate) struct Consent {
    home: Home,
    /// The user is asked once for each grant in each project.
    asked: Mutex<BTreeSet<(PathBuf, Grant)>>,
    /// These replies wait for a client without `initialize` to send its call again, with the answer.
    waiting: Mutex<Vec<(String, Question, ToolReply)>>,
}

pub(crate) struct Question {
    root: PathBuf,
    grants: Vec<Grant>,
}

impl Consent {
    pub fn new(home: Home) -> Self {
        Self {
            home,
            asked: Mutex::default(),
            waiting: Mutex::default(),
        }
    }

    /// Returns what to ask about a reply from the project at `root`, if the client can ask anything.
    pub fn question(
        &self,
        context: &RequestContext<RoleServer>,
        root: PathBuf,
        reply: &ToolReply,
    ) -> Option<Question> {
        let refusals = Some(&reply.details.refusals).filter(|it| !it.is_empty())?;
        context
            .client_capabilities()?
            .elicitation
            .filter(|it| it.form.is_some() || it.url.is_none())?;
        let grants = refusals
            .iter()
            .filter_map(|it| Grant::parse(&it.kind, &it.value).ok());
        let grants = Vec::from_iter(
            grants.filter(|it| self.asked.lock().insert((root.clone(), it.clone()))),
        );
        (!grants.is_empty()).then_some(Question { root, grants })
    }

    /// Asks a client that began with `initialize`.
    pub async fn ask(&self, peer: &Peer<RoleServer>, question: &Question, reply: &mut ToolReply) {
        if let Some(request) = question.request()
            && let Ok(ClientResult::ElicitResult(answer)) = peer
                .send_request(ServerRequest::ElicitRequest(request))
                .await
        {
            self.apply(question, &answer, reply);
        }
    }

    /// Keeps the reply, and makes the result that has the client ask.
    pub fn defer(
        &self,
        question: Question,
        reply: ToolReply,
    ) -> Result<InputRequiredResult, Box<ToolReply>> {
        let (Some(request), Some(job)) = (question.request(), &reply.details.job) else {
            return Err(reply.into());
        };
        let state = format!("{job} {}", self.asked.lock().len());
        let mut result = InputRequiredResult::from_input_requests(
            [(REQUEST_KEY.to_owned(), InputRequest::Elicitation(request))].into(),
        );
        result.request_state = Some(state.clone());
        let mut waiting = self.waiting.lock();
        let excess = (waiting.len() + 1).saturating_sub(MAX_WAITING);
        waiting.drain(..excess);
        waiting.push((state, question, reply));
        Ok(result)
    }

    /// Returns the reply that [`Self::defer`] kept. The command must not run a second time.
    pub fn resume(&self, state: &str, responses: Option<&InputResponses>) -> ToolReply {
        let kept = self
            .waiting
            .lock()
            .extract_if(.., |it| it.0 == state)
            .next();
        let Some((_, question, mut reply)) = kept else {
            return ToolReply::error(
                "the command has run, but its reply was lost while the user was asked. Read jobs: to find it",
            );
        };
        if let Some(answer) =
            responses.and_then(|it| serde_json::from_value(it.get(REQUEST_KEY)?.clone()).ok())
        {
            self.apply(&question, &answer, &mut reply);
        }
        reply
    }

    fn apply(
        &self,
        Question { root, grants }: &Question,
        answer: &ElicitResult,
        reply: &mut ToolReply,
    ) {
        let choice = answer
            .content
            .as_ref()
            .filter(|_| answer.action == ElicitationAction::Accept)
            .and_then(|it| it[FIELD].as_str());
        let grant = |grant: &Grant| {
            StoredGrants::grant(&self.home, Some(root), grant)
                .and_then(|()| config::create_granted_path(grant, root))
        };
        let names = Vec::from_iter(grants.iter().map(Grant::to_string)).join(", ");
        let outcome = match choice.map(|it| (it == YES).then(|| grants.iter().try_for_each(grant)))
        {
            None => return,
            Some(None) => format!("the user was asked, and did not allow {names}"),
            Some(Some(Ok(()))) => {
                format!("the user has now allowed {names}. Run the command again")
            }
            Some(Some(Err(error))) => {
                format!("the user allowed {names}, but that could not be stored: {error}")
            }
        };
        if let Some(Content::Text { text }) = reply.content.last_mut() {
            *text += &format!("\nsandbox: {outcome}");
        }
    }
}

impl Question {
    fn request(&self) -> Option<ElicitRequest> {
        // A command chooses the path, so nothing in it may pass for a line of ours.
        let lines = self
            .grants
            .iter()
            .map(|it| format!("{}\n  {}", it.command().escape_debug(), it.effect()));
        let message = format!(
            "The sandbox stopped a command in {}. It needs:\n{}",
            self.root.display(),
            Vec::from_iter(lines).join("\n")
        );
        let field =
            json!({"type": "string", "title": "Allow this for the project?", "enum": ["no", YES]});
        let schema = json!({"type": "object", "properties": {FIELD: field}, "required": [FIELD]});
        serde_json::from_value(
            json!({"mode": "form", "message": message, "requestedSchema": schema}),
        )
        .ok()
        .map(ElicitRequest::new)
    }
}
