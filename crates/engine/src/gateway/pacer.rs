//! Telling progress from waiting, and on the `skip` clock jumping over the waiting.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chaos_core::clock::{Clock, FOREVER};
use chaos_core::cloud::{Call, Reply};

/// When the cloud's next transition ends, among those of the resources that the argument picks by id.
pub type Forecast = Arc<dyn Fn(&dyn Fn(&str) -> bool) -> Option<Duration> + Send + Sync>;

/// How much of an answer is kept to compare the next one with.
const ANSWER_LIMIT: usize = 64 << 10;
const MEMORY_LIMIT: usize = 2000;

pub struct Pacer {
    clock: Clock,
    /// The last answer to each call since the last write that took effect.
    answers: HashMap<Call, Answer>,
    progressed: Instant,
    jumps: u32,
    /// When the present run of refusals began.
    refused_since: Option<Duration>,
}

#[derive(PartialEq)]
enum Answer {
    Refused,
    Said(String),
}

/// Every reply differs in its request id.
fn substance(reply: &Reply) -> String {
    let body = reply.body.bytes();
    let text = String::from_utf8_lossy(&body[..body.len().min(ANSWER_LIMIT)]);
    reply.request_id.as_ref().map_or_else(|| text.to_string(), |id| text.replace(id, ""))
}

impl Pacer {
    pub fn new(clock: Clock) -> Self {
        Self { clock, answers: HashMap::new(), progressed: Instant::now(), jumps: 0, refused_since: None }
    }

    /// `None` stands for a dropped connection.
    pub fn observe(&mut self, call: &Call, reply: Option<&Reply>) {
        let answer = reply
            .filter(|reply| reply.error.is_none() && !reply.is_obstacle)
            .map_or(Answer::Refused, |reply| Answer::Said(substance(reply)));
        if (call.write && answer != Answer::Refused) || self.answers.len() > MEMORY_LIMIT {
            *self = Self::new(self.clock.clone());
            return;
        }
        let call = call.without_token();
        let is_repeat = self.answers.get(&call) == Some(&answer);
        if answer == Answer::Refused && (call.write || is_repeat) {
            self.refused_since.get_or_insert(self.clock.now());
        } else if self.answers.get(&call) == Some(&Answer::Refused) {
            self.refused_since = None;
        }
        if !is_repeat {
            (self.progressed, self.jumps) = (Instant::now(), 0);
            self.answers.insert(call, answer);
        }
    }

    /// How long the tool has met nothing but refusals, if it does.
    pub fn refused_for(&self) -> Option<Duration> {
        self.refused_since.map(|since| self.clock.now().saturating_sub(since))
    }

    /// Jumps if `call`, which has just arrived, shows that the tool is only waiting.
    pub fn pace(&mut self, call: &Call, forecast: &Forecast) {
        let earlier = self.answers.get(&call.without_token());
        let is_polled = |id: &str| {
            call.params.iter().any(|(_, value)| value.eq_ignore_ascii_case(id))
                || call.subjects.iter().any(|subject| subject == id)
                || matches!(earlier, Some(Answer::Said(said)) if said.contains(id))
        };
        let until = |change: Option<Duration>| change.map(|at| at.saturating_sub(self.clock.now()));
        let room = match earlier {
            Some(Answer::Refused) => until(forecast(&|_| true)).unwrap_or(FOREVER).min(self.patience()),
            _ if call.write => return,
            _ => match until(forecast(&is_polled)) {
                Some(left) if left > FOREVER / 2 => self.patience(),
                Some(left) => left,
                None => return,
            },
        };
        // The longer nothing else has happened, the less likely it is that other work would be overtaken.
        let step = Duration::from_secs_f64(10.0 * self.progressed.elapsed().as_secs_f64().powi(2));
        self.jumps += u32::from(self.clock.jump(step.min(room)) >= Duration::from_secs(10));
    }

    /// With no end in sight, steps start small, so that a tool that gives up soon is not timed out first.
    fn patience(&self) -> Duration {
        Duration::from_secs(30) * 3u32.pow(self.jumps.min(8))
    }
}
