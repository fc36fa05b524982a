//! Giving each finding its code, blame, cost and remedy.

use chaos_aws_services::facts;
use chaos_core::text::{one_line, shell_words};
use chaos_engine::judge::{Blame, Code, Diagnosis, Finding, Remedy, Verdict};
use chaos_suite::{FindingKind, Inject, Outcome};

const MANUAL: &str = include_str!("../../docs/findings.md");
const LOSE_A_REPLY: [Inject; 4] = [Inject::DropReply, Inject::ErrorAfter, Inject::Reset, Inject::Late];

/// A code's section of the manual.
pub fn page(code: Code) -> &'static str {
    MANUAL
        .split("\n## ")
        .find(|section| section.lines().next() == Some(&code.to_string()))
        .unwrap_or_default()
        .trim_end()
}

fn code_of(finding: &Finding, verdict: &Verdict) -> Option<Code> {
    let step = finding.step.and_then(|number| verdict.steps.get(number.checked_sub(1)?));
    let lost_a_reply = LOSE_A_REPLY.iter().any(|inject| finding.fault == Some(inject.to_string()));
    let was_stopped = step.is_some_and(|step| step.outcome == Some(Outcome::Interrupted))
        || finding.fault.is_some() && !lost_a_reply && step.is_some_and(|step| step.faults_fired == 0);
    Some(match finding.kind {
        FindingKind::Leak if finding.tracked == Some(true) => Code::LeftByDestroy,
        FindingKind::Leak if lost_a_reply && step?.outcome == Some(Outcome::Success) && step?.attempts == 1 => {
            Code::TwinAfterLostReply
        }
        FindingKind::Leak if lost_a_reply => Code::OrphanAfterLostReply,
        FindingKind::Leak if was_stopped => Code::LostAtKill,
        FindingKind::Leak if finding.is_by_product => Code::MadeByTheCloud,
        FindingKind::Leak if step?.faults_fired == 0 && step?.attempts == 1 && finding.tracked.is_some() => {
            Code::LostWithoutFault
        }
        FindingKind::Stuck => Code::DestroyStuck,
        FindingKind::Ghost => Code::GhostInState,
        FindingKind::Drift => Code::PlanNotEmpty,
        FindingKind::Held => Code::StillHeld,
        _ => return None,
    })
}

fn diagnosis(finding: &Finding, verdict: &Verdict) -> Option<Diagnosis> {
    let (code, kind) = (code_of(finding, verdict)?, finding.resource_type.as_deref().unwrap_or_default());
    let blame = match code {
        Code::TwinAfterLostReply | Code::OrphanAfterLostReply => {
            let takes_token = finding.call.as_ref().and_then(|action| facts::takes_token(kind, action));
            takes_token.map(|takes| if takes { Blame::Provider } else { Blame::Api })
        }
        Code::LostAtKill => Some(Blame::Tool),
        Code::MadeByTheCloud | Code::StillHeld => Some(Blame::Program),
        _ => None,
    };
    let cli = Some(verdict.planned.driver.as_str()).filter(|driver| ["terraform", "tofu"].contains(driver));
    let command = cli.zip(finding.origin.address.as_deref()).and_then(|(cli, address)| match code {
        Code::LostAtKill | Code::OrphanAfterLostReply if facts::imports_by_id(kind) => {
            Some(shell_words([cli, "import", address, finding.id.as_deref()?]))
        }
        Code::GhostInState => Some(shell_words([cli, "state", "rm", address])),
        _ => None,
    });
    let text = page(code).split_once("**What to do.** ").map_or(String::new(), |(_, advice)| one_line(advice));
    let is_leak = finding.kind == FindingKind::Leak;
    Some(Diagnosis {
        code,
        blame,
        monthly_usd: facts::monthly_usd(kind).filter(|_| is_leak),
        silent: verdict.steps.iter().all(|step| step.outcome.is_none_or(|outcome| outcome == Outcome::Success)),
        remedy: Remedy { text, commands: command.into_iter().collect(), verified: false },
    })
}

pub fn add_to(mut verdict: Verdict) -> Verdict {
    let all: Vec<_> = verdict.findings.iter().map(|finding| diagnosis(finding, &verdict)).collect();
    verdict.findings.iter_mut().zip(all).for_each(|(finding, diagnosis)| finding.diagnosis = diagnosis);
    verdict
}

/// Such as `twin-after-lost-reply (blame: api, about $3.65 a month): …`.
pub fn line(diagnosis: &Diagnosis) -> String {
    let (blame, cost) = (
        diagnosis.blame.map(|own| format!("blame: {own}")),
        diagnosis.monthly_usd.map(|own| format!("about ${own:.2} a month")),
    );
    let facts = blame.into_iter().chain(cost).collect::<Vec<_>>().join(", ");
    let facts = if facts.is_empty() { facts } else { format!(" ({facts})") };
    format!("{}{facts}: {}", diagnosis.code, diagnosis.remedy.text)
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn every_code_has_a_page_that_says_what_to_do() {
        Code::VARIANTS.iter().for_each(|code| assert!(page(*code).contains("**What to do.** "), "{code}"));
    }
}
