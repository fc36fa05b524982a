//! Why a finding came about, whose doing it is, and what helps.

use serde::Serialize;

/// Stable: people accept findings by these. The most harmful come first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    serde::Deserialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    TwinAfterLostReply,
    MadeByTheCloud,
    LostWithoutFault,
    LostAfterError,
    ReplacedInWrongOrder,
    NameTaken,
    StepFails,
    OrphanAfterLostReply,
    DestroyStuck,
    RerunFails,
    LeftByDestroy,
    GhostInState,
    PlanNotEmpty,
    StillHeld,
    NotRetried,
    RefusedByChaos,
    ExpectationMissed,
    LostAtKill,
}

/// From the least to the worst.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    serde::Deserialize,
    strum::EnumString,
    strum::VariantNames,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Harm {
    /// It is loud, and the next run mends it.
    #[default]
    Any,
    /// Something that is free stays behind.
    Leak,
    /// Someone must step in before the tool can go on.
    Stuck,
    /// Something stays behind that costs money.
    Billed,
    /// No finding is this bad.
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Blame {
    Program,
    Provider,
    Tool,
    Api,
}

#[derive(Clone, Debug, Serialize)]
pub struct Remedy {
    pub text: String,
    pub commands: Vec<String>,
    /// Whether the program converged and was destroyed cleanly after it.
    pub verified: bool,
    #[serde(skip)]
    pub by: Option<crate::journal::Recovery>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    pub code: Code,
    pub blame: Blame,
    pub harm: Harm,
    /// Whether it only follows from another finding of its scenario.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub consequence: bool,
    /// About what the smallest one costs while idle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub monthly_usd: Option<f64>,
    /// Whether the tool reported nothing but success.
    pub silent: bool,
    pub remedy: Remedy,
}
