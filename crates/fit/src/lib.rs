//! Fitting a real Terraform or Pulumi folder to the embedded cloud, so that it runs with nothing written by hand.
//!
//! It edits a copy. What the program expects to find, or makes somewhere that chaos cannot follow, gives way to a
//! local value with the attributes that the program uses. Where such a value must be real, as a subnet's id must, it
//! names a stand-in that is made through the API. Each of these is an [`Assumption`].
//!
//! This crate is internal to `chaos`. It has no public API: anything here may change in any release.

mod census;
mod choose;
mod declare;
mod guess;
pub mod history;
pub mod lessons;
mod names;
mod packages;
pub mod pulumi;
mod redirect;
mod references;
mod regions;
mod rewrite;
mod settings;
mod shape;
mod stand_ins;
mod subnets;
mod substitute;
mod suspects;
pub mod terragrunt;
#[cfg(test)]
mod tests;
mod uses;
mod variables;
mod versions;
mod workspace;

use std::path::Path;

use anyhow::{Context, Result};
use chaos_core::assumption::{Assumption, AssumptionKind};
use chaos_hcl::{Block, Index, Module, Values};
use itertools::Itertools;

pub use self::census::Census;
pub use self::declare::declare_missing;
use self::guess::Guesser;
pub use self::stand_ins::StandIn;
pub use self::versions::{Providers, last_major, utilities_named_in};

pub struct Request<'a> {
    /// The copy, with its modules downloaded.
    pub dir: &'a Path,
    /// The values that the user has given to variables.
    pub inputs: Values,
    /// By address: what the user, or a stack before this one, has in place of a guess.
    pub assumed: Values,
    /// The ids that exist already, and so need no stand-in.
    pub real_ids: Vec<String>,
    pub account: &'a str,
    /// For a program that names none.
    pub region: &'a str,
    pub providers: Providers,
    /// Those such as `random` that cannot be installed in any version.
    pub missing_providers: &'a [String],
    pub keeps_side_effects: bool,
    /// From earlier tries.
    pub lessons: &'a [lessons::Lesson],
}

#[derive(Clone, Debug, Default)]
pub struct Fitted {
    pub assumptions: Vec<Assumption>,
    /// To be made in this order before the program runs.
    pub stand_ins: Vec<StandIn>,
    /// The kinds and names of what the program makes itself, as far as they are written out.
    pub own_names: Vec<(String, String)>,
    /// By address: each value that was made up.
    pub values: Values,
    /// Of the resources that are left out, and may have no instances anyway.
    pub censuses: Vec<Census>,
    pub has_been_applied: bool,
    /// No older version of the AWS provider satisfies all its modules.
    pub lowest_major: u32,
}

impl Fitted {
    /// Whether a second provider has lost a role or keys of its own, so that names may collide that really do not.
    pub fn joins_accounts(&self) -> bool {
        self.assumptions.iter().filter(|own| own.kind == AssumptionKind::Account).count() > 1
    }

    /// Whether anything in the program now has a value that was made up.
    pub fn has_guesses(&self) -> bool {
        self.assumptions.iter().any(|own| own.kind != AssumptionKind::Account && own.line > 0)
    }
}

/// Whoever has not chosen a region gets this one.
const USUAL_REGION: &str = "us-east-1";

/// In `assumed`: the outputs of the stacks that were applied before.
pub const EARLIER_OUTPUTS: &str = "outputs";
/// In `assumed`: where those stacks are.
pub const EARLIER_REGION: &str = "region";

pub fn fit(request: &Request) -> Result<Fitted> {
    let (index, dir) = (Index::read(request.dir), request.dir.canonicalize()?);
    let mut inputs = request.inputs.clone();
    let mut from_files = variables::from_own_files(&index, &dir, &inputs);
    from_files.retain(|name, _| !request.assumed.contains_key(&format!("var.{name}")));
    inputs.extend(from_files.iter().map(|(name, (value, _))| (name.clone(), value.clone())));
    let known = with_assumed(&inputs, &request.assumed);
    let earlier = request.assumed.get(EARLIER_REGION).and_then(|own| Some(own.as_str()?.to_owned()));
    let implied = earlier.or_else(|| regions::implied(&index)).filter(|_| request.region == USUAL_REGION);
    let region = regions::of_default_provider(&index, &known).or(implied).unwrap_or(request.region.into());
    let (domain, uses) = (names::domain_of(&index, &known), uses::of(&index));
    let defaults = index.root().blocks("variable").filter_map(|own| own.constant("default"));
    let keys = known.values().cloned().chain(defaults).filter_map(|own| Some(own.as_str()?.to_owned()));
    let keys = keys.filter(|key| key.len() < 20 && key.chars().all(char::is_alphanumeric)).take(12).collect_vec();
    let (account, real_ids) = (request.account, &request.real_ids);
    let guesser = Guesser { region: &region, domain: &domain, account, real_ids, keys: &keys };
    let mut notes = Notes { root: &dir, all: Vec::new(), values: Values::new() };
    let mut written = serde_json::to_string(&request.inputs)?;
    let supplied =
        variables::supply((index.root(), &uses[&*dir]), &from_files, request, &guesser, &mut inputs, &mut notes);
    std::fs::write(dir.join("zzzz_chaos.auto.tfvars.json"), serde_json::to_vec(&supplied.plain)?)?;
    let workspace = workspace::choose(&index, &inputs, &mut notes);
    versions::note_and_unlock(&index, request, &mut notes);
    history::note_quotas(request.lessons, &mut notes);
    let (mut censuses, lowest_major) = (Vec::new(), versions::lowest_major(&index));
    let by_folder = index.scopes(&inputs).into_group_map_by(|scope| scope.module().dir());
    for (folder, scopes) in by_folder.into_iter().sorted_by_key(|(folder, _)| *folder) {
        let replaced = choose::replaced(&scopes, request, &mut notes);
        let variables = (folder == dir).then_some(&supplied);
        let counted = replaced.iter().copied().filter(|block| census::is_in_doubt(&scopes, block)).collect_vec();
        censuses.extend(scopes.iter().cartesian_product(&counted).map(|(own, block)| Census::of(own.module(), block)));
        let module = rewrite::Rewrite {
            counted,
            module: scopes[0].module(),
            scopes: &scopes,
            uses: &uses[folder],
            replaced,
            variables,
            guesser: &guesser,
            request,
            workspace: workspace.as_deref(),
            lowest_major,
        };
        written += &module.apply(&mut notes).with_context(|| format!("cannot fit {}", folder.display()))?;
    }
    let regions = [region.clone()].into_iter().chain(regions::of_aliases(&index, &inputs)).unique().collect_vec();
    let mut stand_ins = stand_ins::named_in(&written, &regions, &domain);
    stand_ins.extend(settings::api_logging_role(&index, &inputs, (account, &region), &mut notes));
    // A guess that is meant for a bucket that exists may be the name of one that the program makes.
    let own_names = names::own_names(&index, &inputs);
    stand_ins.retain(|own| !own_names.iter().any(|(kind, name)| kind == "s3_bucket" && own.params["Bucket"] == **name));
    settings::note_certificates(&index, &inputs, &mut notes);
    Ok(Fitted {
        assumptions: notes.all,
        stand_ins,
        own_names,
        values: notes.values,
        censuses,
        has_been_applied: history::has_been_applied(&index),
        lowest_major,
    })
}

fn with_assumed(inputs: &Values, assumed: &Values) -> Values {
    let variables =
        assumed.iter().filter_map(|(address, value)| Some((address.strip_prefix("var.")?.into(), value.clone())));
    variables.chain(inputs.clone()).collect()
}

/// The account that a folder is written for, if it says.
pub fn account_of(dir: &Path, mut inputs: Values) -> Option<String> {
    let index = Index::read(dir);
    inputs.extend(variables::from_own_files(&index, dir, &inputs).into_iter().map(|(name, (value, _))| (name, value)));
    let root = index.scopes(&inputs).next()?;
    let providers = root.module().providers("aws").filter(|block| !block.attributes.contains_key("alias"));
    let settings = providers
        .flat_map(Block::and_inner)
        .flat_map(|block| ["allowed_account_ids", "role_arn"].map(|name| root.attribute(block, name)));
    let variables = ["account_id", "aws_account_id"].map(|name| root.variable(name));
    let said = settings.chain(variables).flatten().join(" ");
    said.split(|letter: char| !letter.is_ascii_digit())
        .find(|word| chaos_aws_services::is_account_id(word))
        .map(Into::into)
}

/// As assumptions name it, such as `module.app.data.aws_vpc.shared` or `var.region`.
fn full_address(module: &Module, block: &Block) -> String {
    let prefix = Some(block.kind.replace("variable", "var")).filter(|kind| kind != "resource");
    module.address_of(&Block { labels: prefix.into_iter().chain(block.labels.clone()).collect(), ..Block::default() })
}

struct Notes<'a> {
    root: &'a Path,
    all: Vec<Assumption>,
    values: Values,
}

impl Notes<'_> {
    fn add(&mut self, kind: AssumptionKind, module: &Module, block: &Block, message: impl Into<String>) {
        let (file, line) = (block.place.file_within(self.root), block.place.line);
        self.all.push(Assumption { kind, address: full_address(module, block), message: message.into(), file, line });
    }
}
