//! The files of a Pulumi project: a generated program, and the stack's configuration.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use crate::driver::Description;
use chaos_core::text::plain;
use chaos_suite::reference::{Expr, Piece};
use chaos_suite::{Declared, parse_value, read_text};

pub const STACK: &str = "chaos";

fn encode(expr: &Expr) -> Value {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => json!({"value": text}),
        Piece::Reference(reference) => json!({"reference": [reference.head, reference.tail]}),
    };
    match expr {
        Expr::Scalar(value) => json!({"value": value}),
        Expr::List(items) => json!({"list": Value::from_iter(items.iter().map(encode))}),
        Expr::Map(fields) => json!({"map": Value::from_iter(fields.iter().map(|(key, field)| (key, encode(field))))}),
        Expr::Template(pieces) if pieces.len() == 1 => piece(&pieces[0]),
        Expr::Template(pieces) => json!({"join": Value::from_iter(pieces.iter().map(piece))}),
    }
}

pub fn generate(dir: &Path, resources: &IndexMap<String, Declared>, provider: Option<&str>) -> Result<()> {
    let entry = |name: &str| {
        let resource = &resources[name];
        let class: String = resource.kind.name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect();
        let timeouts: Value =
            resource.timeouts.iter().map(|(key, limit)| (key, format!("{}ms", limit.as_millis()))).collect();
        json!({
            "name": name, "class": class, "arguments": encode(&Expr::Map(resource.attributes.clone())), "provider": provider,
            "depends_on": resource.depends_on, "create_before_destroy": resource.create_before_destroy, "timeouts": timeouts,
        })
    };
    let listed: Value =
        chaos_suite::in_order(resources, resources.keys().map(String::as_str)).into_iter().map(entry).collect();
    std::fs::create_dir_all(dir)?;
    std::fs::write(dir.join("Pulumi.yaml"), "name: chaos\nruntime: python\n")?;
    std::fs::write(dir.join("__main__.py"), include_str!("program.py"))?;
    Ok(std::fs::write(dir.join("resources.json"), serde_json::to_vec_pretty(&listed)?)?)
}

fn read_yaml(path: &Path) -> Result<Value> {
    parse_value(path, &read_text(path)?)
}

pub struct Project {
    pub name: String,
    pub runtime: String,
    stack_file: PathBuf,
}

impl Project {
    pub fn read(dir: &Path) -> Result<Self> {
        let file =
            ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"].iter().map(|name| dir.join(name)).find(|file| file.exists());
        let file = file.context("the program's folder has no Pulumi.yaml")?;
        let project = read_yaml(&file)?;
        let folder = dir.join(plain(&project["stackConfigDir"]));
        anyhow::ensure!(
            folder.starts_with(dir),
            "the project's stackConfigDir is an absolute path, which chaos must not write to"
        );
        let stack_file = folder.join(format!("Pulumi.{STACK}.{}", file.extension().unwrap_or_default().display()));
        let runtime = plain(project["runtime"].get("name").unwrap_or(&project["runtime"]));
        Ok(Self { name: plain(&project["name"]), runtime, stack_file })
    }

    /// A stack file of the same name that came with the copy has a passphrase that chaos does not know.
    pub fn clear_stack_file(&self) {
        let _ = std::fs::remove_file(&self.stack_file);
    }

    /// Carries the stack's salt over from the folder that the program was in before.
    pub fn take_stack_file(&self, before: &Self) -> Result<()> {
        chaos_engine::journal::write_whole(&self.stack_file, &std::fs::read(&before.stack_file)?)
    }

    fn qualified(&self, key: &str) -> String {
        if key.contains(':') { key.into() } else { format!("{}:{key}", self.name) }
    }

    fn config_in(&self, file: &Path) -> Result<Map<String, Value>> {
        let config = read_yaml(file)?["config"].as_object().cloned().unwrap_or_default();
        Ok(config.into_iter().map(|(key, value)| (self.qualified(&key), value)).collect())
    }

    /// The name and the configuration of the stack file that fitting starts from.
    pub fn own_stack_file(&self, description: &Description) -> Result<Option<(String, Map<String, Value>)>> {
        let named = description.program.as_ref().and_then(|program| program.stack_file.clone());
        let file = named.or_else(|| chaos_fit::pulumi::own_stack_file(self.stack_file.parent()?));
        file.map(|file| Ok((file.file_name().unwrap_or_default().display().to_string(), self.config_in(&file)?)))
            .transpose()
    }

    /// The keys that have a value whatever a stack file says.
    pub fn keys_set_in(&self, description: &Description) -> Vec<String> {
        description.vars.keys().map(|key| self.qualified(key)).collect()
    }

    /// What fitting gives, or else the user's stack file, with the variables on top.
    pub fn configure(&self, description: &Description, region: &str, fitted: Option<Map<String, Value>>) -> Result<()> {
        let named = description.program.as_ref().and_then(|program| program.stack_file.as_deref());
        let base = fitted.map(Ok).or_else(|| named.map(|file| self.config_in(file))).transpose()?;
        let mut config = Map::from_iter([("aws:region".to_owned(), json!(region))]);
        config.extend(base.unwrap_or_default());
        config.extend(description.vars.iter().map(|(key, value)| (self.qualified(key), value.clone())));
        config.iter().for_each(|(key, value)| chaos_core::secrets::note(key.rsplit(':').next().unwrap_or(key), value));
        // The harness has the credentials.
        config.retain(|key, value| {
            !value.is_null() && !["aws:profile", "aws:accessKey", "aws:secretKey", "aws:token"].contains(&key.as_str())
        });
        if let Some((key, _)) = config.iter().find(|(_, value)| value.to_string().contains("{\"secure\":")) {
            bail!(
                "`{key}` in the stack file is encrypted for your own stack\nhint: give it a test value under the suite's `vars`, or with --var"
            );
        }
        let mut stack = read_yaml(&self.stack_file).ok().filter(Value::is_object).unwrap_or(json!({}));
        stack["config"] = config.into();
        chaos_engine::journal::write_whole(&self.stack_file, &serde_json::to_vec_pretty(&stack)?)
    }
}
