//! Why a finding came about, whose doing it is, and what helps.

use serde::Serialize;

/// Stable: people accept findings by these. The most harmful come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    TwinAfterLostReply,
    MadeByTheCloud,
    LostWithoutFault,
    OrphanAfterLostReply,
    DestroyStuck,
    LeftByDestroy,
    GhostInState,
    PlanNotEmpty,
    StillHeld,
    LostAtKill,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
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
    /// Whether it has been tried.
    pub verified: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    pub code: Code,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blame: Option<Blame>,
    /// About what the smallest one costs while idle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub monthly_usd: Option<f64>,
    /// Whether the tool reported nothing but success.
    pub silent: bool,
    pub remedy: Remedy,
}
