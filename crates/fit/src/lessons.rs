//! What to do differently, where a fitted program has failed because of what fitting gave it or chaos lacks.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use chaos_hcl::{Block, Index, Module};
use hcl_edit::Span;
use regex::Regex;

use crate::history;
use crate::shape::{Step, Type};

/// Terraform's summaries of errors that a value of the wrong form brings about.
#[rustfmt::skip]
const WRONG_VALUES: &[&str] = &[
    "Attempt to", "Error in function call", "Inconsistent conditional", "Incorrect attribute value type", "Invalid count",
    "Invalid dynamic for_each", "Invalid for_each", "Invalid function argument", "Invalid index", "Invalid operand",
    "Invalid template interpolation", "Invalid value for input variable", "Iteration over", "Missing map element",
    "Unsupported attribute", "Invalid 'for' condition", "Incorrect condition type",
];
pub(crate) const WRONG_CODE: [&str; 5] =
    ["Reference to", "Unsupported argument", "Unsupported block", "Invalid reference", "Call to unknown"];
const MISSING_ARGUMENT: &str = "Missing required argument";
const FAILED_CHECKS: [&str; 3] = ["Invalid value for variable", "precondition failed", "postcondition failed"];

/// Arguments that a stand-in can serve, by a word in the error that says so.
pub(crate) const SERVED: [(&str, &str); 2] = [("SubnetGroup", "subnet_group_name"), ("S3 object source", "source")];
/// A guess at a file's digest would differ from the cloud's, and show as drift.
const DIGESTS: [&str; 3] = ["etag", "source_hash", "source_code_hash"];

/// What the AWS provider has dropped, after the last major version that has it.
#[rustfmt::skip]
const DROPPED: [(u32, &[&str]); 2] = [
    (4, &[
        "aws_db_security_group", "aws_subnet_ids", "cluster_mode", "enable_classiclink", "number_cache_clusters",
        "replication_group_description", "source_json", "override_json", "vpc_classic_link_id", "security_group_names",
    ]),
    (5, &[
        "cpu_core_count", "cpu_threads_per_core", "elastic_gpu_specifications", "elastic_inference_accelerator",
        "inference_accelerator", "log_group_name", "resolve_conflicts", "stage_name", "stage_description", "vpc",
    ]),
];

/// One error of a first apply.
#[derive(Clone, Default)]
pub struct Failure {
    /// Relative to the fitted folder, and the place in it.
    pub file: PathBuf,
    pub byte: usize,
    pub summary: String,
    /// All that the tool said.
    pub text: String,
    /// A variable that is null in the expression that failed.
    pub null_variable: Option<String>,
    /// The parameters of the call that the cloud refused, if it came to that.
    pub refused: Option<String>,
    /// Whether that call named something that is not there, and that no call of the program made either.
    pub misses_a_stranger: bool,
    /// Whether a bucket refused it for a default of April 2023, which the program never changes.
    pub bucket_is_never_opened: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Stand-in attributes take the block's place.
    Replace,
    /// This attribute gets a guess in place of its expression.
    Guess(String),
    /// This attribute goes.
    Omit(String),
    /// The root's variable gets a guess, since the program cannot do with its default of null.
    Require,
    /// Validations and conditions go, everywhere.
    NoChecks,
    /// No provider's settings depend on a value that may hold a stand-in, which is looked up through a provider.
    NoCycle,
    /// The provider is of this major version at most.
    OlderProvider(u32),
    /// The output is marked as sensitive, as Terraform has demanded since 0.15.
    Sensitive,
    /// The distribution gets CloudFront's own certificate.
    DefaultCertificate,
    /// The record takes the place of the one that its zone comes with.
    Overwrite,
    /// The account's quota of this name has this value.
    RaisedQuota(&'static str, usize),
}

#[derive(Clone, Debug)]
pub struct Lesson {
    /// Its module's, relative to the program's.
    folder: PathBuf,
    /// The block's kind and labels.
    block: Vec<String>,
    pub change: Change,
    pub error: String,
}

impl Lesson {
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.folder, &self.block, &self.change) == (&other.folder, &other.block, &other.change)
    }

    pub fn leaves_out_a_resource(&self) -> bool {
        self.block[0] == "resource" && self.change == Change::Replace
    }

    /// With an end to its instances too, since their number could not be worked out.
    fn leaves_out(&self) -> bool {
        self.leaves_out_a_resource() || self.block[0] == "resource" && self.ends_instances()
    }

    pub(crate) fn requires(&self, variable: &str) -> bool {
        self.change == Change::Require && self.block[1] == variable
    }

    pub(crate) fn ends_instances(&self) -> bool {
        matches!(&self.change, Change::Guess(name) if name == "count" || name == "for_each")
    }

    /// What the error says that a value must be.
    pub(crate) fn demand(&self) -> Option<Step> {
        let demands = [
            ("bool is required", Step::Is(Type::Flag)),
            ("number is required", Step::Is(Type::Number)),
            ("list of", Step::Item),
            ("set of string required", Step::Item),
            ("map of", Step::Is(Type::Map)),
        ];
        demands.into_iter().find(|(words, _)| self.error.contains(words)).map(|(_, step)| step)
    }

    pub(crate) fn is_about(&self, root: &Path, module: &Module, block: &Block) -> bool {
        self.block[0] == block.kind
            && self.block[1..] == block.labels
            && root.join(&self.folder).canonicalize().is_ok_and(|own| own == module.dir())
    }
}

/// What is known of a fitted run.
pub struct Evidence<'a> {
    /// The fitted folder.
    pub dir: &'a Path,
    pub has_guesses: bool,
    pub has_been_applied: bool,
    /// Whether providers for several accounts have been led into the one.
    pub joins_accounts: bool,
    /// Whether it got as far as changing something.
    pub has_begun: bool,
    /// The oldest major version that the provider may be given, if the user has left that to the program.
    pub lowest_major: Option<u32>,
    /// Whether the suite leaves the account's quotas open.
    pub may_raise_quotas: bool,
    pub account: &'a str,
    /// The ids of the stand-ins.
    pub stand_ins: Vec<String>,
    pub earlier: &'a [Lesson],
}

impl Evidence<'_> {
    /// Whether a text names a guess, a stand-in, or something in another account.
    fn is_tainted(&self, text: &str) -> bool {
        static GUESS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?i)stand[-_]in|(^|[^a-z0-9])x[0-9a-f]{5}([^a-z0-9]|$)").expect("a pattern"));
        static ACCOUNT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[:=](\d{12})\b").expect("a pattern"));
        GUESS.is_match(text)
            || ACCOUNT.captures_iter(text).any(|found| &found[1] != self.account)
            || self.stand_ins.iter().any(|id| text.contains(id))
    }

    /// One that concerns no single block.
    fn change_to_the_whole(&self, Failure { summary, text, .. }: &Failure) -> Option<Change> {
        if summary.starts_with("Cycle") && summary.contains("provider[") && self.is_tainted(summary) {
            return Some(Change::NoCycle);
        }
        let is_gone = ["Unsupported argument", "Unsupported block", "Invalid data source", "Invalid resource type"];
        if is_gone.iter().any(|own| summary.starts_with(own)) {
            let is_named = |name: &&str| text.contains(&format!("\"{name}\""));
            let (major, _) = DROPPED.iter().find(|(_, names)| names.iter().any(is_named))?;
            return (self.lowest_major? <= *major).then_some(Change::OlderProvider(*major));
        }
        // Once it is raised, the refusal may still be a stand-in's doing: one role gathers the policies of many.
        history::raise_for(text)
            .filter(|raise| self.may_raise_quotas && self.earlier.iter().all(|own| own.change != *raise))
    }

    fn required_variable(&self, Failure { file, text, null_variable, .. }: &Failure) -> Option<Lesson> {
        let is_about_null = text.to_lowercase().contains("null");
        let name = null_variable.as_ref().filter(|_| file.parent() == Some(Path::new("")) && is_about_null)?;
        let block = vec!["variable".into(), name.clone()];
        let lesson = Lesson { folder: PathBuf::new(), block, change: Change::Require, error: text.clone() };
        let default = Index::read(self.dir).root().named("variable", name)?.constant("default")?;
        default.is_null().then_some(lesson)
    }

    /// `None` if the failure is the program's own, or nothing can be done about it.
    pub fn lesson(&self, failure: &Failure) -> Option<Lesson> {
        let Failure { file, byte, summary, text, refused, misses_a_stranger, .. } = failure;
        let is_new = |new: &Lesson| !self.earlier.iter().any(|old| old.is_like(new));
        if let Some(change) = self.change_to_the_whole(failure) {
            let (folder, block, error) = (PathBuf::new(), vec!["provider".into()], text.clone());
            return Some(Lesson { folder, block, change, error }).filter(is_new);
        }
        if let Some(lesson) = self.required_variable(failure).filter(is_new) {
            return Some(lesson);
        }
        let body = chaos_hcl::read_body(&self.dir.join(file)).ok().filter(|_| !file.ends_with(crate::rewrite::FILE))?;
        let holds = |span: Option<std::ops::Range<usize>>| span.is_some_and(|span| span.contains(byte));
        let block = body.blocks().find(|block| holds(block.span()))?;
        let attribute = block.body.attributes().find(|own| holds(own.span()));
        let labels = block.labels.iter().map(|label| label.as_str());
        let lesson = |change| Lesson {
            folder: file.parent().unwrap_or(file).into(),
            block: [block.ident.as_str()].into_iter().chain(labels.clone()).map(Into::into).collect(),
            change,
            error: chaos_core::text::shorten(&chaos_core::text::one_line(without_request(text)), 300),
        };
        if summary == "Output refers to sensitive values" {
            return Some(lesson(Change::Sensitive)).filter(is_new);
        }
        let way_past = history::way_past(failure, labels.clone().next().unwrap_or_default());
        if let Some((change, why)) = way_past.filter(|_| self.has_been_applied) {
            return Some(Lesson { error: why.into(), ..lesson(change) }).filter(is_new);
        }
        let is_said = |words: &[&str]| words.iter().any(|own| summary.contains(own));
        let lacks_a_file = text.contains("no file exists") || text.contains("no such file");
        let is_a_conflict = ["Exist", "Duplicate", "Already"].iter().any(|word| text.contains(word));
        let is_replaceable = block.has_ident("resource") || block.has_ident("data");
        let follows_a_gap = self.earlier.iter().any(Lesson::leaves_out);
        let is_the_fittings = match refused {
            _ if text.contains(chaos_core::cloud::NOT_MODELLED) || lacks_a_file || *misses_a_stranger => true,
            _ if is_said(&WRONG_CODE) || history::is_outdated(failure) => false,
            _ if is_said(WRONG_VALUES) || is_said(&FAILED_CHECKS) => self.has_guesses,
            _ if block.has_ident("data") => true,
            _ if summary == MISSING_ARGUMENT => self.has_guesses,
            Some(_) if self.joins_accounts && is_a_conflict => true,
            // It may need what has been left out.
            Some(_) if follows_a_gap && !is_a_conflict => true,
            None if text.contains("context canceled") => follows_a_gap,
            Some(params) => self.is_tainted(text) || self.is_tainted(params),
            None => self.is_tainted(text) || self.has_guesses && !self.has_begun,
        };
        let served = |(word, ending): &(&str, &str)| {
            block.body.attributes().find(|own| text.contains(word) && own.key.ends_with(ending))
        };
        let is_wrong = is_said(WRONG_VALUES);
        // The resource can mostly do without an argument that the provider refuses, and is then still judged.
        let is_dispensable = |name: &&str| {
            block.has_ident("resource") && if is_wrong { DIGESTS.contains(name) } else { !self.has_begun }
        };
        // The cloud's own check of a call's form names the member, which is the argument in another spelling.
        let malformed = block.body.attributes().find(|own| {
            text.to_lowercase().contains(&format!(" at '{}' failed", own.key.replace('_', ""))) && self.is_tainted(text)
        });
        // It came out as null, or has been left off.
        let required = text.split('"').nth(1).filter(|_| summary == MISSING_ARGUMENT);
        let was_omitted = |name: &str| !is_new(&lesson(Change::Omit(name.into())));
        let required = required.filter(|name| block.body.has_attribute(name) || was_omitted(name));
        let attribute = attribute.map(|own| own.key.as_str());
        let changes = [
            is_said(&FAILED_CHECKS).then_some(Change::NoChecks),
            required.map(|name| Change::Guess(name.into())),
            attribute.filter(is_dispensable).map(|name| Change::Omit(name.into())),
            malformed.map(|own| Change::Omit(own.key.as_str().into())),
            attribute.filter(|_| is_wrong).map(|name| Change::Guess(name.into())),
            // The stand-in subnets have IPv4 ranges alone.
            (text.contains("associated IPv6 CIDR") && block.body.has_attribute("ip_address_type"))
                .then(|| Change::Omit("ip_address_type".into())),
            text.contains("isn't in us-east-1").then_some(Change::DefaultCertificate),
            SERVED.iter().find_map(served).map(|own| Change::Guess(own.key.as_str().into())),
            is_replaceable.then_some(Change::Replace),
        ];
        changes.into_iter().flatten().map(lesson).filter(|_| is_the_fittings).find(is_new)
    }
}

/// An SDK's error without the status and the request's id, which say nothing and differ from run to run.
fn without_request(text: &str) -> &str {
    let after = text.split_once("RequestID: ").and_then(|(_, rest)| rest.split_once(", ")).map_or(text, |own| own.1);
    after.split_once("api error ").map_or(after, |own| own.1)
}
