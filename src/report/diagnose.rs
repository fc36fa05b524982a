//! Giving each finding its code, blame, cost and remedy.

use chaos_aws_services::facts;
use chaos_core::text::{one_line, shell_words};
use chaos_engine::journal::Recovery;
use chaos_engine::judge::{Blame, Blow, Code, Diagnosis, Finding, Harm, Remedy, Verdict, without_keys};
use chaos_suite::{FindingKind, Outcome, Verb};

const MANUAL: &str = include_str!("../../docs/findings.md");

/// A code's section of the manual.
pub fn page(code: Code) -> &'static str {
    let mut sections = MANUAL.split("\n### ");
    sections.find(|section| section.lines().next() == Some(&code.to_string())).unwrap_or_default().trim_end()
}

/// The first paragraph of its page.
pub fn title(code: Code) -> &'static str {
    page(code).split("\n\n").nth(1).unwrap_or_default()
}

fn is_lost(finding: &Finding) -> bool {
    finding.kind == FindingKind::Leak
        && (finding.tracked == Some(false) || finding.tracked.is_none() && finding.blow.is_some())
}

fn code_of_leak(leak: &Finding, verdict: &Verdict) -> Code {
    let step = leak.step.and_then(|number| verdict.steps.get(number.checked_sub(1)?));
    let went_well = step.is_some_and(|step| step.outcome == Some(Outcome::Success) && step.attempts == 1);
    let in_its_step = verdict.strike.as_ref().filter(|strike| leak.step.is_none_or(|step| step == strike.step));
    match leak.blow.or(in_its_step.map(|strike| strike.blow).filter(|blow| *blow != Blow::LostAnswer)) {
        _ if leak.is_by_product => Code::MadeByTheCloud,
        _ if !is_lost(leak) => Code::LeftByDestroy,
        Some(Blow::LostAnswer) if went_well => Code::TwinAfterLostReply,
        Some(Blow::LostAnswer) => Code::OrphanAfterLostReply,
        Some(Blow::Stop) => Code::LostAtKill,
        None if verdict.strike.is_none() => Code::LostWithoutFault,
        _ => Code::LostAfterError,
    }
}

fn code_of_failure(finding: &Finding, verdict: &Verdict) -> Code {
    let Some((number, step)) = finding.step.and_then(|own| Some((own, verdict.steps.get(own.checked_sub(1)?)?))) else {
        return Code::ExpectationMissed;
    };
    let (action, code) = finding.refusal.as_ref().map_or(("", ""), |(action, code)| (action, code));
    let is_taken = ["Exists", "Duplicate", "Conflict", "AlreadyOwned"].iter().any(|word| code.contains(word));
    let was_destroying =
        |number: usize| verdict.steps.get(number.wrapping_sub(1)).is_some_and(|own| own.verb == Verb::Destroy);
    match verdict.strike.as_ref().filter(|strike| strike.step <= number) {
        _ if step.outcome == Some(Outcome::Success) && step.attempts == 1 => Code::ExpectationMissed,
        Some(strike) if strike.step == number && strike.blow != Blow::Stop => Code::NotRetried,
        _ if step.verb == Verb::Destroy => Code::DestroyStuck,
        Some(strike) if was_destroying(strike.step) => Code::RerunFails,
        Some(strike) if strike.blow == Blow::LostAnswer => Code::OrphanAfterLostReply,
        Some(strike) if strike.blow == Blow::Stop => Code::LostAtKill,
        Some(_) => Code::RerunFails,
        None if step.verb == Verb::Mutate && action.starts_with("Delete") => Code::ReplacedInWrongOrder,
        None if is_taken => Code::NameTaken,
        None => Code::StepFails,
    }
}

fn code_of(finding: &Finding, verdict: &Verdict) -> Code {
    match finding.kind {
        FindingKind::Leak => code_of_leak(finding, verdict),
        FindingKind::Stuck => Code::DestroyStuck,
        FindingKind::Ghost => Code::GhostInState,
        FindingKind::Drift => Code::PlanNotEmpty,
        FindingKind::Held => Code::StillHeld,
        FindingKind::Refused => Code::RefusedByChaos,
        FindingKind::Unfired => Code::ExpectationMissed,
        FindingKind::Expectation => code_of_failure(finding, verdict),
    }
}

fn blame(code: Code, finding: &Finding, verdict: &Verdict) -> Blame {
    match code {
        Code::TwinAfterLostReply | Code::OrphanAfterLostReply => {
            let maker = finding.call.clone().map(|action| (finding.service.clone(), action));
            let write = maker.or_else(|| verdict.strike.as_ref()?.write.clone());
            let takes_token = write.and_then(|(service, action)| facts::takes_token(&service, &action));
            if takes_token == Some(false) { Blame::Api } else { Blame::Provider }
        }
        Code::LostAtKill => Blame::Tool,
        Code::LostAfterError | Code::RerunFails | Code::NotRetried => Blame::Provider,
        Code::GhostInState | Code::PlanNotEmpty | Code::DestroyStuck if verdict.strike.is_some() => Blame::Provider,
        _ => Blame::Program,
    }
}

fn stops_the_tool(finding: &Finding, code: Code) -> bool {
    let is_failure = matches!(finding.kind, FindingKind::Expectation | FindingKind::Stuck | FindingKind::Refused);
    is_failure && !matches!(code, Code::NotRetried | Code::ExpectationMissed)
}

/// The commands that delete it, where importing is not possible or did not work.
pub fn removal(finding: &Finding) -> Vec<String> {
    finding.handling.iter().flat_map(|handling| &handling.commands).map(shell_words).collect()
}

fn remedy(code: Code, finding: &Finding, verdict: &Verdict) -> Remedy {
    let cli = Some(verdict.planned.driver.as_str()).filter(|driver| ["terraform", "tofu"].contains(driver));
    let of_tool = cli.zip(finding.origin.address.as_deref());
    let import = finding.handling.as_ref().and_then(|handling| handling.import.as_deref());
    let (by, commands) = match (code, of_tool, import) {
        (Code::LostAtKill | Code::OrphanAfterLostReply, Some((cli, address)), Some(id)) => {
            (Some(Recovery::Import), vec![shell_words([cli, "import", address, id])])
        }
        (Code::GhostInState, Some((cli, address)), _) => {
            (Some(Recovery::Forget), vec![shell_words([cli, "state", "rm", address])])
        }
        (Code::TwinAfterLostReply, Some(_), _) => (Some(Recovery::Delete), removal(finding)),
        _ if is_lost(finding) => (None, removal(finding)),
        _ => (None, Vec::new()),
    };
    let old_read =
        verdict.strike.as_ref().filter(|strike| strike.blow == Blow::OldRead).and_then(|own| own.write.as_ref());
    let fixed_in = match code {
        Code::NotRetried => old_read.and_then(|(_, action)| facts::old_read_fixed_in(action)),
        Code::LostWithoutFault => finding.resource_type.as_deref().and_then(facts::leak_fixed_in),
        _ => None,
    };
    let advice = page(code).split_once("**What to do.** ").map_or(String::new(), |(_, advice)| one_line(advice));
    let known =
        fixed_in.filter(|_| cli.is_some()).map(|version| format!(" Provider {version} fixes a known case of this."));
    Remedy {
        text: advice + &known.unwrap_or_default(),
        by: by.filter(|_| !commands.is_empty()),
        commands,
        verified: false,
    }
}

pub fn add_to(mut verdict: Verdict) -> Verdict {
    let codes: Vec<Code> = verdict.findings.iter().map(|finding| code_of(finding, &verdict)).collect();
    let all = || verdict.findings.iter().zip(codes.iter().copied());
    let is_stuck = all().any(|(finding, code)| stops_the_tool(finding, code));
    // What the tool has lost explains why it then fails, and a failure explains what its destroy leaves.
    let lost = all().filter(|(finding, _)| is_lost(finding) && (!finding.is_by_product || is_stuck));
    let lost = lost.min_by_key(|(finding, _)| finding.is_by_product);
    let failure = all().find(|(finding, code)| stops_the_tool(finding, *code));
    let diagnosis = |(finding, own): (&Finding, Code)| {
        let cause = match finding.kind {
            FindingKind::Expectation | FindingKind::Stuck | FindingKind::Drift if own != Code::ExpectationMissed => {
                lost.or(failure)
            }
            FindingKind::Leak if own == Code::LeftByDestroy => lost.or(failure),
            // What was lost lives on after the destroy, and so does what the cloud makes for it.
            FindingKind::Leak if own == Code::MadeByTheCloud => lost.filter(|(other, _)| !other.is_by_product),
            _ => None,
        };
        let cause = cause.filter(|(other, _)| !std::ptr::eq(*other, finding));
        let code = cause.filter(|_| finding.kind == FindingKind::Expectation).map_or(own, |(_, code)| code);
        let monthly_usd = finding.resource_type.as_deref().and_then(facts::monthly_usd);
        let monthly_usd = monthly_usd.filter(|_| finding.kind == FindingKind::Leak);
        let harm = match () {
            () if monthly_usd.is_some() && cause.is_none() => Harm::Billed,
            () if is_stuck && (is_lost(finding) || cause.is_some() || stops_the_tool(finding, own)) => Harm::Stuck,
            () if finding.kind == FindingKind::Leak => Harm::Leak,
            () => Harm::Any,
        };
        let (blamed, blamed_code) = cause.unwrap_or((finding, own));
        // Whichever resources the tool then trips over, the one to act on is the one that it has lost.
        let is_open = finding.origin.address.is_none() && finding.kind != FindingKind::Leak;
        let origin = Some(&blamed.origin).filter(|own| is_open && is_lost(blamed) && own.address.is_some());
        let diagnosis = Diagnosis {
            code,
            blame: blame(blamed_code, blamed, &verdict),
            harm,
            consequence: cause.is_some(),
            monthly_usd,
            silent: verdict.steps.iter().all(|step| step.outcome.is_none_or(|outcome| outcome == Outcome::Success)),
            remedy: remedy(code, finding, &verdict),
        };
        (origin.unwrap_or(&finding.origin).clone(), Some(diagnosis))
    };
    let diagnoses: Vec<_> = all().map(diagnosis).collect();
    verdict.findings.iter_mut().zip(diagnoses).for_each(|(finding, own)| (finding.origin, finding.diagnosis) = own);
    verdict
}

/// Marks the remedies that `tries` have shown to work. An import that did not work gives way to deleting.
pub fn note_tries(verdicts: &mut [Verdict], tries: &[Verdict]) {
    for verdict in verdicts {
        let is_alike = |own: &&Verdict| {
            own.planned.suite == verdict.planned.suite && own.planned.column() == verdict.planned.column()
        };
        let tries: Vec<&Verdict> = tries.iter().filter(is_alike).filter(|own| !own.was_cancelled).collect();
        for finding in &mut verdict.findings {
            let (removal, address) = (removal(finding), finding.origin.address.clone());
            let id = finding.handling.as_ref().and_then(|handling| handling.import.clone()).unwrap_or_default();
            let Some(remedy) = finding.diagnosis.as_mut().map(|own| &mut own.remedy) else { continue };
            let Some(offer) = address.zip(remedy.by) else { continue };
            let has_done = |own: &Verdict, by| {
                own.recovered.iter().any(|done| done.1 == by && without_keys(&done.0) == without_keys(&offer.0))
            };
            let mut tried = tries.iter().filter(|own| has_done(own, offer.1)).peekable();
            let was_tried = tried.peek().is_some();
            // The ghost that is mended is still a finding of the step before.
            let is_clean = |own: &&Verdict| {
                own.reason.is_none() && own.findings.iter().all(|left| !left.fails() || left.kind == FindingKind::Ghost)
            };
            let proof = tried.find(|own| is_clean(own));
            remedy.verified = proof.is_some();
            if proof.is_some_and(|own| has_done(own, Recovery::ImportBlock)) {
                let lines = crate::driver::import_block(&offer.0, &id);
                remedy.commands = vec![format!("printf '%s\\n' {} >> imports.tf", shell_words(lines))];
            }
            if was_tried && !remedy.verified && offer.1 == Recovery::Import {
                (remedy.commands, remedy.by) = (removal, None);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn every_code_has_a_page_that_says_what_to_do() {
        Code::VARIANTS
            .iter()
            .for_each(|code| assert!(page(*code).contains("**What to do.** ") && title(*code).len() < 90, "{code}"));
    }
}
